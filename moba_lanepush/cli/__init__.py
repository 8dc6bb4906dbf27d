"""The `lanepush` command. Commands import what they need as they run, so help is quick."""
