"""The one generator behind `reset()` and datasets: place, reject, annotate, build.

The pieces of the map being drawn are kept in the layout, which belongs to one batch.
"""

from typing import Any

from moba_lanepush.engine.actions import key_carriers
from moba_lanepush.engine.bitset import NO_CELLS, Cells, first, is_empty, store
from moba_lanepush.engine.cells import (
    CELL_COUNT,
    cell_at,
    column_of,
    flood,
    intersects,
    mirrored,
    only,
    rectangle,
    row_of,
    spread,
    whole_map,
)
from moba_lanepush.engine.goals import judge
from moba_lanepush.engine.mechanics import spawn
from moba_lanepush.engine.records import Layout, RulesRecord, Source
from moba_lanepush.engine.rng import draw_between, draw_fraction
from moba_lanepush.engine.state import (
    NOBODY,
    SEAT_COUNT,
    Game,
    avatars,
    bench_of,
    cells_of,
    extend,
    is_avatar,
    is_structure,
    is_unit,
    is_walker,
    new_unit,
    occupied,
    other_team,
    put,
    set_ground,
    structures,
    team_cells,
    walls,
)
from moba_lanepush.engine.vocabulary import (
    KIND_COUNT,
    MAP_COLUMNS,
    MAP_ROWS,
    MAX_AVATARS,
    MAX_LEVEL,
    NEUTRAL,
    TEAM_COUNT,
    Goal,
    Kind,
    Outcome,
    Side,
)
from moba_lanepush.jit import inlined, kernel

_SCATTER_KEY_CHANCE = 0.25


@kernel
def _add_piece(game: Game, layout: Layout, kind: int, group: int, free: Cells, area: Any) -> Cells:
    """Add a piece on a free cell of the area, which must have one; return the cells left."""
    top, bottom, left, right = area
    cell = cell_at(draw_between(game, top, bottom), draw_between(game, left, right))
    while not intersects(only(cell), free):
        cell = cell_at(draw_between(game, top, bottom), draw_between(game, left, right))
    piece = layout.pieces[layout.piece_count]
    piece.kind, piece.cell, piece.group = kind, cell, group
    layout.piece_count += 1
    return free - only(cell)


@kernel
def _place_scatter(game: Game, layout: Layout) -> bool:
    """The paper's Algorithm 1: any objects anywhere, if a lane push can be made of them."""
    free, everywhere = whole_map(), (0, MAP_ROWS - 1, 0, MAP_COLUMNS - 1)
    has_structure = has_avatar = has_creep = False
    for _ in range(draw_between(game, layout.scatter.low, layout.scatter.high)):
        kind = draw_between(game, Kind.WALL.value, Kind.BASE.value)
        free = _add_piece(game, layout, kind, 0, free, everywhere)
        has_structure |= is_structure(kind)
        has_avatar |= is_avatar(kind)
        has_creep |= kind == Kind.CREEP
    return has_structure and has_avatar and has_creep


@kernel
def _place_groups(game: Game, layout: Layout) -> bool:
    free = whole_map()
    for index in range(layout.group_count):
        group = layout.groups[index]
        area = (group.rows.low, group.rows.high, group.columns.low, group.columns.high)
        for _ in range(draw_between(game, group.number.low, group.number.high)):
            if not intersects(rectangle(*area), free):
                return False
            kind = group.kinds[draw_between(game, 0, group.kind_count - 1)]
            free = _add_piece(game, layout, kind, index, free, area)
    return True


@kernel
def _first_piece(layout: Layout, lowest: Kind, highest: Kind) -> Any:
    """Pieces are drawn independently, so the first of some kinds is a random one of them."""
    index = 0
    while not lowest <= layout.pieces[index].kind <= highest:
        index += 1
    return layout.pieces[index]


@kernel
def _annotate_scatter(game: Game, rules: RulesRecord, layout: Layout) -> None:
    """The paper's Algorithm 2."""
    layout.attacking_team = draw_between(game, 1, 2)
    for index in range(layout.piece_count):
        piece = layout.pieces[index]
        piece.level, piece.has_key, piece.team = 0, False, NEUTRAL
        if is_walker(piece.kind):
            piece.level = draw_between(game, 1, MAX_LEVEL)
            piece.has_key = draw_fraction(game) < _SCATTER_KEY_CHANCE
        if is_unit(piece.kind):
            piece.team = draw_between(game, NEUTRAL if piece.kind == Kind.CREEP else 1, 2)
        full = rules.health[piece.kind, piece.level]
        piece.health = draw_between(game, min(1, full), full)
    _first_piece(layout, Kind.TOWER, Kind.BASE).team = other_team(layout.attacking_team)
    _first_piece(layout, Kind.ATTACKER, Kind.FIGHTER).team = layout.attacking_team
    carrier = _first_piece(layout, Kind.CREEP, Kind.CREEP)
    carrier.team, carrier.has_key = layout.attacking_team, True


@kernel
def _annotate_groups(game: Game, rules: RulesRecord, layout: Layout) -> None:
    rank = 0
    for index in range(layout.piece_count):
        piece = layout.pieces[index]
        group = layout.groups[piece.group]
        rank = rank + 1 if index and layout.pieces[index - 1].group == piece.group else 0
        piece.team, piece.has_key, piece.level = group.team, rank < group.keys, 0
        if is_walker(piece.kind):
            piece.level = draw_between(game, group.levels.low, group.levels.high)
        share = group.health.low + draw_fraction(game) * (group.health.high - group.health.low)
        full = rules.health[piece.kind, piece.level]
        piece.health = min(max(round(share * full), 1), full)


@kernel
def _clear(game: Game) -> None:
    game.tick, game.unit_count, game.outcome = 0, 0, Outcome.UNDECIDED.value
    for team in range(TEAM_COUNT):
        store(game.team_cells[team], NO_CELLS)
    for kind in range(KIND_COUNT):
        store(game.kind_cells[kind], whole_map() if kind == Kind.VOID else NO_CELLS)
    for cell in range(CELL_COUNT):
        game.ground[cell], game.wall_health[cell], game.occupant[cell] = Kind.VOID.value, 0, 0
    for seat in range(SEAT_COUNT):
        game.seats[seat], game.progress[seat] = NOBODY, 0


@kernel
def _open(game: Game, layout: Layout) -> None:
    """Give an empty game what its layout says of goals, seats and sight."""
    attackers, defenders = layout.attacking_team, other_team(layout.attacking_team)
    game.attacking_team = attackers
    game.first_team = defenders if layout.defenders_first else attackers
    game.mirrored_team = 2 if layout.symmetric else NOBODY
    game.goals[attackers] = layout.goals[Side.ATTACKERS.value]
    game.goals[defenders] = layout.goals[Side.DEFENDERS.value]
    game.tick_limit, game.reward, game.is_extended = layout.tick_limit, layout.reward, False
    game.is_lane_push, game.guards_bases = layout.is_lane_push, layout.guards_bases


@kernel
def _build(game: Game, layout: Layout, piece: Any, team: int, cell: int) -> None:
    if not is_unit(piece.kind):
        set_ground(game, cell, piece.kind)
        game.wall_health[cell] = piece.health
        return
    index, bench = game.unit_count, bench_of(game, team)
    game.unit_count += 1
    unit = new_unit(game, index, piece.kind, team, piece.level)
    unit.health, unit.has_key, unit.bot = piece.health, piece.has_key, layout.bots[bench]
    put(game, index, cell)
    if is_avatar(piece.kind):
        for seat in range(bench * MAX_AVATARS, (bench + 1) * MAX_AVATARS):
            if game.seats[seat] == NOBODY:
                game.seats[seat], unit.seat = index, seat
                break


@inlined
def _flipped(layout: Layout, cell: int) -> int:
    row = MAP_ROWS - 1 - row_of(cell) if layout.flips[0] else row_of(cell)
    return cell_at(row, column_of(mirrored(cell) if layout.flips[1] else cell))


@kernel
def _start_plan(game: Game, rules: RulesRecord, layout: Layout) -> None:
    extend(game, layout.plan)
    for number in range(game.plan.spawner_count):
        spawner = game.plan.spawners[number]
        if spawner.team != NEUTRAL and game.attacking_team == 2:
            spawner.team = other_team(spawner.team)
        one = _flipped(layout, cell_at(spawner.top, spawner.left))
        other = _flipped(layout, cell_at(spawner.bottom, spawner.right))
        spawner.top, spawner.bottom = row_of(min(one, other)), row_of(max(one, other))
        spawner.left = min(column_of(one), column_of(other))
        spawner.right = max(column_of(one), column_of(other))
    spawn(game, rules)


@kernel
def annotate(game: Game, rules: RulesRecord, layout: Layout) -> None:
    """Draw levels, health, keys and teams for the placed pieces, and build the game of them."""
    if layout.source == Source.SCATTER:
        _annotate_scatter(game, rules, layout)
    elif layout.source == Source.GROUPS:
        _annotate_groups(game, rules, layout)
    _clear(game)
    _open(game, layout)
    for index in range(layout.piece_count):
        piece = layout.pieces[index]
        cell, team = _flipped(layout, piece.cell), piece.team
        _build(game, layout, piece, team, cell)
        if layout.symmetric and layout.source == Source.GROUPS and mirrored(cell) != cell:
            _build(game, layout, piece, other_team(team) if team else team, mirrored(cell))
    if layout.is_extended:
        _start_plan(game, rules, layout)


@kernel
def _is_open_lane(game: Game) -> bool:
    """Is it a lane push in which every attacker can walk to the key and to a structure?"""
    attackers = team_cells(game, game.attacking_team) - structures(game)
    goals = structures(game) - team_cells(game, game.attacking_team)
    carriers = key_carriers(game, attackers & cells_of(game, Kind.CREEP))
    if is_empty(carriers) or not intersects(attackers, avatars(game)):
        return False
    passable = whole_map() - walls(game) - structures(game) - team_cells(game, NEUTRAL)
    reached = flood(only(first(attackers)), passable, NO_CELLS)
    return is_empty(attackers - reached) and intersects(spread(reached), goals)


@kernel
def _is_open_map(game: Game) -> bool:
    """Can every avatar walk to each item and beside each other unit, and is its goal there?"""
    if is_empty(avatars(game)):
        return False
    for team in (1, 2):
        needs_structure = game.goals[team] == Goal.DESTROY
        if needs_structure and not intersects(structures(game), team_cells(game, other_team(team))):
            return False
    fixed = structures(game) | team_cells(game, NEUTRAL)
    reached = flood(only(first(avatars(game))), whole_map() - walls(game) - fixed, NO_CELLS)
    wanted = (
        (occupied(game) - fixed) | cells_of(game, Kind.MEDICINE) | cells_of(game, Kind.ADRENALINE)
    )
    return is_empty(wanted - reached) and is_empty(fixed - spread(reached))


@kernel
def _has_playable_sides(game: Game) -> bool:
    attackers = defenders = 0
    for index in range(game.unit_count):
        unit = game.units[index]
        attackers += is_avatar(unit.kind) and unit.team == game.attacking_team
        defenders += is_avatar(unit.kind) and unit.team != game.attacking_team
    return 1 <= attackers <= MAX_AVATARS and 1 <= defenders <= MAX_AVATARS


@kernel
def draw_layout(game: Game, layouts: Any) -> Layout:
    """Choose one layout of a mix, by weight."""
    share, index = draw_fraction(game), 0
    while index < len(layouts) - 1 and share >= layouts[index].threshold:
        index += 1
    return layouts[index]


@kernel
def try_map(game: Game, rules: RulesRecord, layout: Layout, played: bool) -> bool:
    """Draw one map into the game; return whether to keep it."""
    if layout.source != Source.BOARD:
        layout.piece_count = 0
        scattered = layout.source == Source.SCATTER
        if not (_place_scatter(game, layout) if scattered else _place_groups(game, layout)):
            return False
    if layout.mirror:
        layout.flips[0], layout.flips[1] = draw_between(game, 0, 1), draw_between(game, 0, 1)
    annotate(game, rules, layout)
    if not layout.is_lane_push:
        judge(game)
        if game.outcome != Outcome.UNDECIDED:
            return False
    if layout.source == Source.GROUPS:
        is_plain = layout.is_lane_push and layout.plan.spawner_count == 0
        return _is_open_lane(game) if is_plain else _is_open_map(game)
    return layout.source == Source.BOARD or not played or _has_playable_sides(game)
