from tests.experiment.helpers import run
from uwchan.experiment.headline import flags, headline


def test_it_names_the_best_rival_and_its_lead():
    result = run(title="Three", estimators=["NLMS", "RLS", "oracle"])
    nlms, rls, oracle = result.steady_mean_db.values
    assert oracle < rls < nlms
    assert headline(result) == [
        f"Three: RLS is best, with a steady-state NMSD of −{-rls:.1f} dB, {nlms - rls:.1f} dB ahead of NLMS."
        " None was tuned."
    ]


def test_it_counts_wins_over_a_sweep_and_flags_divergence():
    result = run(estimators=[{"name": "NLMS", "step": 0.5}, "LMS"], sweep={"LMS.step": [0.03, 0.04, 5]})
    [main] = headline(result)
    assert "LMS at 2 of 3 points, by " in main
    assert main.endswith("; NLMS at 1 of 3 points. None was tuned.")
    assert flags(result) == ["Trials that diverged: LMS 3 of 9."]


def test_one_estimator_or_none_left_standing():
    assert "RLS has a steady-state NMSD of −" in headline(run(sweep={"snr_db": [10, 20]}))[0]
    assert "no estimator ran without diverging" in headline(run(estimators=[{"name": "LMS", "step": 5}]))[0]
