//! Timing a job on both sides, in turns.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The wait before each timing. OpenBLAS's idle threads spin for a while, on either side.
const PAUSE: Duration = Duration::from_millis(200);
/// A round repeats a job until it has taken us about this long, up to a number of calls.
const ROUND_SECONDS: f64 = 0.5;
const MAX_CALLS: f64 = 2000.0;
/// The peer takes far longer than we do over these jobs, so a round has one call.
const SLOW_PEERS: [&str; 2] = ["histogram", "logistic_curve"];
/// The rounds of which the median is taken. A long job has fewer.
const ROUNDS: usize = 5;
const LONG_JOB_ROUNDS: usize = 3;
const LONG_JOB_SECONDS: f64 = 1.0;
/// The peer also tries a job shorter than this on one thread, which may be faster.
const SHORT_JOB_SECONDS: f64 = 0.1;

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
    /// The peer's fastest way to do the job.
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

    /// Times `ours` and the peer's `job` in turns.
    pub fn race<T>(
        &mut self,
        job: &str,
        arguments: Value,
        mut ours: impl FnMut() -> gep::Result<T>,
    ) -> Result<Race<T>> {
        let first = time(&mut ours, 1)?;
        let calls =
            if SLOW_PEERS.contains(&job) { 1 } else { (ROUND_SECONDS / first.seconds).clamp(1.0, MAX_CALLS) as u32 };
        let rounds = if first.seconds < LONG_JOB_SECONDS { ROUNDS } else { LONG_JOB_ROUNDS };
        let threads = if first.seconds < SHORT_JOB_SECONDS { vec![2, 1] } else { vec![2] };
        let request = json!({ "job": job, "arguments": arguments, "calls": calls, "threads": threads });

        let mut our_times = Vec::new();
        let mut their_times = Vec::new();
        let mut answer = Value::Null;
        for _ in 0..rounds {
            our_times.push(time(&mut ours, calls)?.seconds);

            std::thread::sleep(PAUSE);
            answer = self.ask(&request)?;
            their_times.push(answer["seconds"].as_f64().ok_or("no time")?);
        }

        Ok(Race {
            our_seconds: median(our_times),
            their_seconds: median(their_times),
            ours: first.result,
            theirs: serde_json::from_value(answer["result"].take())?,
            variant: serde_json::from_value(answer["variant"].take())?,
        })
    }
}

/// The mean time of a call, and the result of the last one.
struct Timing<T> {
    seconds: f64,
    result: T,
}

fn time<T>(job: &mut impl FnMut() -> gep::Result<T>, calls: u32) -> Result<Timing<T>> {
    std::thread::sleep(PAUSE);

    let start = Instant::now();
    for _ in 1..calls {
        black_box(job()?);
    }
    let result = job()?;
    Ok(Timing { seconds: start.elapsed().as_secs_f64() / f64::from(calls), result })
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The numbers on which the two sides must agree.
pub struct Answers<'a> {
    pub ours: &'a [f64],
    pub theirs: &'a [f64],
    pub tolerance: f64,
}

impl<T> Race<T> {
    /// Prints the row, after checking that both sides' answers agree.
    pub fn report(&self, name: &str, answers: Answers) -> Result<()> {
        let Answers { ours, theirs, tolerance } = answers;
        let agree = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance);
        if !agree {
            return Err(format!("{name}: the answers differ by more than {tolerance:e}").into());
        }

        let show = |seconds: f64| format!("{:.1?}", Duration::from_secs_f64(seconds));
        let ratio = self.their_seconds / self.our_seconds;
        let our_time = show(self.our_seconds);
        let their_time = show(self.their_seconds);
        println!("| {name} | {our_time} | {their_time} | {} | {ratio:.1}× |", self.variant);
        Ok(())
    }
}
