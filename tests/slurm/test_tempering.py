"""One ladder whose replicas are on two nodes."""

from support import STOPPED

LADDER = "stages.0={updates: 300, batch: 10, sampler: {method: pt, sweeps: 1, chains: 1, temperatures: 7}}"


def test_a_ladder_over_two_nodes_gives_the_bits_of_one_process(work):
    srun = ["srun", "--mpi=pmix", "--nodes=2"]
    first = work.execute([*srun, "--ntasks=2", "harmonium", "train", "job.yaml", LADDER, "--stop-after", 131], STOPPED)
    second = work.execute([*srun, "--ntasks=3", "harmonium", "resume", "run"])
    assert "2 ranks" in first.stderr
    assert "3 ranks" in second.stderr
    assert work.metrics()[-1]["ladder"]["round_trips"] > 0
    work.assert_as_if_local(LADDER)
