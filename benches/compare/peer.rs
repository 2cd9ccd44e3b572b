//! Timing a job on both sides, in turns.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The Python process that runs `peers.py`.
pub struct Peer {
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
    filters: Vec<String>,
}

/// The medians of a job, and both sides' results.
pub struct Race<T> {
    pub our_seconds: f64,
    pub their_seconds: f64,
    pub ours: T,
    pub theirs: Vec<f64>,
    pub variant: String,
}

impl Peer {
    pub fn start() -> Result<Self> {
        let python = std::env::var("GEP_PYTHON").map_err(|_| "start this benchmark with benches/compare/run")?;
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/peers.py");
        let mut child = Command::new(python).arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut answers = BufReader::new(child.stdout.take().ok_or("no pipe")?).lines();
        let versions = answers.next().ok_or("the peer did not start")??;
        println!("gep on {} and {} threads; {versions}\n", gep::backend(), rayon::current_num_threads());
        let filters = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
        Ok(Self { child, answers, filters })
    }

    /// Whether the command line asks for this job.
    pub fn wants(&self, name: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    fn ask(&mut self, request: &Value) -> Result<Value> {
        writeln!(self.child.stdin.as_ref().ok_or("no pipe")?, "{request}")?;
        Ok(serde_json::from_str(&self.answers.next().ok_or("the peer has stopped")??)?)
    }

    /// Times `ours` and the peer's `job` in turns: five rounds, or three of a long job.
    pub fn race<T>(
        &mut self,
        job: &str,
        arguments: Value,
        mut ours: impl FnMut() -> gep::Result<T>,
    ) -> Result<Race<T>> {
        let mut time = |calls: u32| -> Result<(f64, T)> {
            // OpenBLAS's idle threads spin for a while, on either side.
            std::thread::sleep(Duration::from_millis(200));
            let start = Instant::now();
            (1..calls).try_for_each(|_| ours().map(|result| drop(black_box(result))))?;
            let result = ours()?;
            Ok((start.elapsed().as_secs_f64() / f64::from(calls), result))
        };
        let (first, result) = time(1)?;
        let calls =
            if ["histogram", "feature_law"].contains(&job) { 1 } else { (0.5 / first).clamp(1.0, 2000.0) as u32 };
        let threads = if first < 0.1 { vec![2, 1] } else { vec![2] };
        let request = json!({ "job": job, "arguments": arguments, "calls": calls, "threads": threads });

        let (mut our_times, mut their_times, mut answer) = (Vec::new(), Vec::new(), Value::Null);
        for _ in 0..if first < 1.0 { 5 } else { 3 } {
            our_times.push(time(calls)?.0);
            std::thread::sleep(Duration::from_millis(200));
            answer = self.ask(&request)?;
            their_times.push(answer["seconds"].as_f64().ok_or("no time")?);
        }
        Ok(Race {
            our_seconds: median(our_times),
            their_seconds: median(their_times),
            ours: result,
            theirs: serde_json::from_value(answer["result"].take())?,
            variant: serde_json::from_value(answer["variant"].take())?,
        })
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

impl<T> Race<T> {
    /// Prints the row, after checking that two lists of numbers agree to a tolerance.
    pub fn report(&self, name: &str, target: f64, (ours, theirs): (&[f64], &[f64]), tolerance: f64) -> Result<()> {
        let agree = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance);
        if !agree {
            return Err(format!("{name}: the answers differ by more than {tolerance:e}").into());
        }
        let show = |seconds: f64| format!("{:.2?}", Duration::from_secs_f64(seconds));
        let ratio = self.their_seconds / self.our_seconds;
        let verdict = if ratio < target { ", missed" } else { "" };
        let (our_time, their_time) = (show(self.our_seconds), show(self.their_seconds));
        println!("| {name} | {our_time} | {their_time} | {} | {ratio:.2}× | {target}×{verdict} |", self.variant);
        Ok(())
    }
}
