//! Runs all trials side by side, and sums them up.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::json;

use super::{Ending, Trial, run, trials};
use crate::parallel;
use crate::play::junit::Case;
use crate::play::{Script, Stage, Taken};
use crate::progress::Progress;
use crate::report::{Report, count};

/// A replay waits between the retries of its failing request.
const BUSY_JOBS_FOR_EACH_JOB: usize = 2;
/// Each replay that waits for a timeout holds a process, and a dozen file descriptors.
const IDLE_JOBS_FOR_EACH_JOB: usize = 8;
const MOST_IDLE_JOBS: usize = 48;

/// One case for each scenario. A flaw that shows in several is reported in the first.
pub fn replay<'a>(
    stage: &Stage,
    passed: &[(Script<'a>, Vec<Taken>)],
    jobs: usize,
    report: &mut Report,
) -> Vec<Case<'a>> {
    let of_each = passed.iter().enumerate().map(|(at, (script, truth))| (at, trials(stage, *script, truth)));
    let all = of_each.flat_map(|(at, trials)| trials.into_iter().map(move |trial| (at, trial)));
    let (idle, busy): (Vec<_>, Vec<_>) = all.partition(|(_, trial)| trial.is_idle());
    let progress = Progress::default();
    progress.stage(&format!("Replaying with {}", count(idle.len() + busy.len(), "fault")));
    let attempt = |(at, trial): &(usize, Trial)| {
        let ((script, truth), began) = (&passed[*at], Instant::now());
        // A busy machine can make an earlier step time out.
        let mut attempts = (0..2).map(|_| run(stage, *script, truth, trial));
        let ending = attempts.find(|ending| !matches!(ending, Ending::Missed)).unwrap_or(Ending::Missed);
        progress.step(&script.scenario.name);
        (*at, began.elapsed(), ending)
    };
    let idle_jobs = (jobs * IDLE_JOBS_FOR_EACH_JOB).min(MOST_IDLE_JOBS);
    let mut endings = parallel::map(&busy, (jobs * BUSY_JOBS_FOR_EACH_JOB).min(MOST_IDLE_JOBS), attempt);
    endings.extend(parallel::map(&idle, idle_jobs, attempt));

    let case = |script: &Script<'a>| Case {
        scenario: &script.scenario.name,
        kind: "faults",
        took: <_>::default(),
        failures: Vec::new(),
    };
    let mut cases: Vec<_> = passed.iter().map(|(script, _)| case(script)).collect();
    let (mut kept, mut broken, mut missed, mut flaws) = (0, 0, 0, HashSet::new());
    for (at, took, ending) in endings {
        cases[at].took += took;
        match ending {
            Ending::Kept => kept += 1,
            Ending::Missed => missed += 1,
            Ending::Broken(flaw, failure) => {
                broken += 1;
                cases[at].failures.extend(flaws.insert(flaw).then_some(*failure));
            }
        }
    }
    report.summary += &format!("\nfaults: {} kept the promises, {broken} broke one", count(kept, "replay"));
    report.summary.extend((missed > 0).then(|| format!(", {missed} did not reach their fault")));
    report.data.insert("faults".to_owned(), json!({ "kept": kept, "broken": broken, "missed": missed }));
    cases
}
