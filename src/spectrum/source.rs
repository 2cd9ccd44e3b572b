//! Whether some numbers were computed in `f32`, told from their bits.
//!
//! An `f32` is a 24-bit integer times a power of two. It stays so as an `f64`, and if it is then scaled, it is such a
//! number times a unit that all its companions share. The ratio of two of them is then a fraction of 24-bit integers,
//! which continued fractions find, and which gives the unit away.
//!
//! Exact numbers, such as counts and simple fractions, have that form too. They differ in that their integers are short.

/// How many distinct numbers are examined.
const SAMPLE: usize = 16;

/// How many numbers are read in search of those. It bounds the cost for a matrix with few distinct entries.
const MAX_READ: usize = 1 << 14;

/// Two numbers fit some unit by chance, and each further one with a probability near 1e-7.
const LEAST_SAMPLE: usize = 4;

/// The 24 bits of an `f32`, and one more for an average of two mirrored entries.
const SINGLE_BITS: u32 = f32::MANTISSA_DIGITS + 1;

/// A fraction is long from this many bits on. The ratio of two random `f32`s is shorter a few times in a hundred.
const LONG_BITS: u32 = 20;

/// The share of the ratios that must be long.
const LONG_SHARE: f64 = 0.75;

/// How far scaling in `f64`, a few times over, may have moved a number, in units of its last place.
const SCALING_ULPS: u64 = 8;

/// Whether the `values` carry the rounding of `f32`, perhaps times a common factor.
pub(crate) fn is_single_precision(values: impl IntoIterator<Item = f64>) -> bool {
    let sample = distinct(values);
    // Whole numbers of this magnitude add and multiply exactly, even in f32.
    let is_count = |&x: &f64| x.fract() == 0.0 && x <= f64::from(1u32 << f32::MANTISSA_DIGITS);
    if sample.len() < LEAST_SAMPLE || sample.iter().all(is_count) {
        return false;
    }

    let significands: Vec<u64> = sample.into_iter().map(significand).collect();
    let scaled_units = significands
        .windows(2)
        .flat_map(|pair| denominators(pair[1], pair[0]).map(move |denominator| pair[0] as f64 / denominator as f64));
    let mut units = [1.0].into_iter().chain(scaled_units);
    units.any(|unit| short_integers(&significands, unit).is_some_and(|integers| has_long_ratios(&integers)))
}

/// The first few magnitudes that are not zero and differ by more than a power of two.
fn distinct(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sample: Vec<f64> = Vec::new();
    for value in values.into_iter().take(MAX_READ).filter(|value| value.is_normal()) {
        if sample.iter().all(|&seen| significand(seen) != significand(value)) {
            sample.push(value.abs());
        }
        if sample.len() == SAMPLE {
            break;
        }
    }
    sample
}

/// The 53 bits of a normal number, as an integer.
fn significand(x: f64) -> u64 {
    const LEADING_BIT: u64 = 1 << (f64::MANTISSA_DIGITS - 1);
    x.to_bits() % LEADING_BIT + LEADING_BIT
}

/// The long denominators, up to the length of an `f32`, of the best fractions for `numerator`/`denominator`.
fn denominators(mut numerator: u64, mut denominator: u64) -> impl Iterator<Item = u64> {
    let mut earlier = 1;
    let mut latest = 0;
    let convergents = std::iter::from_fn(move || {
        let quotient = numerator.checked_div(denominator)?;
        (numerator, denominator) = (denominator, numerator % denominator);
        (earlier, latest) = (latest, quotient * latest + earlier);
        Some(latest)
    });
    convergents.take_while(|&found| found >> SINGLE_BITS <= 1).filter(|&found| is_long(found))
}

/// Each significand as an odd integer times the `unit` and a power of two, if all those integers fit an `f32`.
fn short_integers(significands: &[u64], unit: f64) -> Option<Vec<u64>> {
    const SPARE_BITS: u32 = f64::MANTISSA_DIGITS - SINGLE_BITS;
    let short_integer = |&bits: &u64| {
        let raised = significand(bits as f64 / unit) + SCALING_ULPS;
        let integer = raised >> SPARE_BITS;
        (raised - (integer << SPARE_BITS) <= 2 * SCALING_ULPS).then(|| integer >> integer.trailing_zeros())
    };
    significands.iter().map(short_integer).collect()
}

/// Whether most ratios of two of the `integers` are long in their lowest terms.
fn has_long_ratios(integers: &[u64]) -> bool {
    let pairs = (1..integers.len()).flat_map(|index| integers[..index].iter().map(move |&a| (a, integers[index])));
    let long_pairs = pairs.clone().filter(|&(a, b)| is_long(a.max(b) / greatest_common_divisor(a, b)));
    long_pairs.count() as f64 >= LONG_SHARE * pairs.count() as f64
}

fn is_long(integer: u64) -> bool {
    integer.ilog2() + 1 >= LONG_BITS
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
