"""The compiled game: state, tick phases, sight, bots, frames. It knows nothing of Gymnasium."""
