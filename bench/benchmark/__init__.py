"""Times Harmonium beside its peers. Start it with bench/run."""
