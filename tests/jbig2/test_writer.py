import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocrmypdf_docrestore.jbig2 import Instances, Symbols, globals_stream, mq, page_stream, uses_symbols
from tests.bitmaps import gather
from tests.decoders import jbig2dec

seeds = st.integers(0, 2**32)


def noise(rng, height, width, density=0.4):
    return (rng.random((height, width)) < density).astype(np.uint8)


def test_mq_coder_matches_the_vector_of_annex_h2():
    source = bytes.fromhex("00020051000000C00352872AAAAAAAAA82C02000FCD79EF6BF7FED904F46A3BF")
    bits = np.unpackbits(np.frombuffer(source, np.uint8)).astype(np.int32)
    assert mq.encode(bits).hex().upper() == "84C73BFCE1A1430402200000410DBB86F4317FFF88FF37471ADB6ADFFFAC"


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, mq.LONGEST_RUN)), max_size=30))
def test_a_run_codes_as_its_single_decisions(runs):
    values, lengths = np.array(runs, np.int32).reshape(-1, 2).T
    assert mq.encode(values | (lengths - 1) << mq.REPEAT_SHIFT) == mq.encode(np.repeat(values, lengths))


@given(seeds, st.integers(1, 40), st.integers(1, 200), st.sampled_from([0, 0.002, 0.05, 0.5, 1]))
def test_generic_page_round_trips(seed, height, width, density):
    page = noise(np.random.default_rng(seed), height, width, density)
    stream = page_stream(page)
    assert np.array_equal(jbig2dec(stream), page)
    assert not uses_symbols(stream)


@pytest.mark.parametrize("period", [(0, 7), (5, 3), (6, -8)])
def test_adaptive_pixels_move_to_where_a_pattern_repeats(period, monkeypatch):
    page, (down, across) = np.pad(noise(np.random.default_rng(0), 300, 300), 20), period
    for y, x in np.argwhere(np.pad(noise(np.random.default_rng(1), 290, 280, 0.97), 30)).tolist():
        page[y, x] = page[y - down, x - across]
    stream = page_stream(page)
    assert np.array_equal(jbig2dec(stream), page)
    monkeypatch.setattr("ocrmypdf_docrestore.jbig2.generic.WORTH_A_MOVE", 0)
    assert len(stream) < 0.85 * len(page_stream(page))


def test_a_large_page_is_coded_in_bands(monkeypatch):
    page = np.pad(noise(np.random.default_rng(0), 50, 30), 4)
    whole = page_stream(page)
    monkeypatch.setattr("ocrmypdf_docrestore.jbig2.segments.MOST_IN_REGION", 500)
    assert page_stream(page) != whole
    assert np.array_equal(jbig2dec(page_stream(page)), page)


def test_blank_runs_longer_than_one_decision_holds():
    page = np.zeros((3, 3 * mq.LONGEST_RUN), np.uint8)
    page[0, 0] = page[2, -1] = 1
    assert np.array_equal(jbig2dec(page_stream(page)), page)


def random_page(rng, symbol_count, instance_count, refined_share):
    """Symbols, instances that overlap and overhang the page, other ink, and what they add up to."""
    shapes = [noise(rng, *rng.integers(1, 14, 2)) for _ in range(symbol_count)]
    roots = rng.integers(1, symbol_count + 1)
    parents = np.array([rng.integers(index) if index >= roots else -1 for index in range(symbol_count)])
    symbols = Symbols(gather(shapes), parents, rng.integers(-3, 4, (symbol_count, 2)))
    ids = rng.integers(symbol_count, size=instance_count)
    own = [noise(rng, *rng.integers(1, 14, 2) * (rng.random() < refined_share)) for _ in ids]
    side = 30 + 8 * int(instance_count**0.5)
    corners = rng.integers(-4, side, (instance_count, 2))
    instances = Instances(ids, corners, gather(own), rng.integers(-3, 4, (instance_count, 2)))
    rest = noise(rng, side, side, rng.choice([0, 0.01]))
    page = np.pad(rest, 20)
    for symbol, bitmap, (top, left) in zip(ids, own, corners + 20, strict=True):
        drawn = bitmap if bitmap.size else shapes[symbol]
        page[top : top + drawn.shape[0], left : left + drawn.shape[1]] |= drawn
    return symbols, instances, rest, page[20:-20, 20:-20]


@given(seeds, st.integers(1, 40), st.integers(1, 60), st.sampled_from([0, 0.3, 1]))
def test_symbol_page_round_trips(seed, symbol_count, instance_count, refined_share):
    rng = np.random.default_rng(seed)
    symbols, instances, rest, page = random_page(rng, symbol_count, instance_count, refined_share)
    stream = page_stream(rest, [instances], symbols)
    assert np.array_equal(jbig2dec(stream, globals_stream(symbols)), page)
    assert uses_symbols(stream)


def test_more_instances_than_one_region_may_hold():
    symbols, instances, rest, page = random_page(np.random.default_rng(1), 9, 10_500, 0.1)
    stream = page_stream(rest, [instances], symbols)
    assert np.array_equal(jbig2dec(stream, globals_stream(symbols)), page)
    assert stream.count(b"\xff\xac") >= 2 + rest.any()


@pytest.mark.parametrize("parents", [[-1, 1], [1, -1], [-1, 0, -1]])
def test_symbols_out_of_order_are_refused(parents):
    dots = gather([np.ones((1, 1), np.uint8)] * len(parents))
    with pytest.raises(ValueError, match="parent"):
        Symbols(dots, np.array(parents), np.zeros((len(parents), 2), int))
