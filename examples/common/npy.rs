//! Reads NumPy's `.npy` files.

use gep::ndarray::{Array2, ArrayD};
use ndarray_npy::{ReadNpyError, ReadableElement};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The array as `f64`, or `None` if the file holds another type than `T`.
fn read_as<T: ReadableElement + Copy>(path: &str, convert: fn(T) -> f64) -> Option<Result<ArrayD<f64>>> {
    match ndarray_npy::read_npy::<_, ArrayD<T>>(path) {
        Err(ReadNpyError::WrongDescriptor(_)) => None,
        outcome => Some(outcome.map(|array| array.mapv(convert)).map_err(|error| format!("{path}: {error}").into())),
    }
}

/// A matrix with one sample a row. A vector becomes one column, and each image of a stack one row.
pub fn read(path: &str) -> Result<Array2<f64>> {
    let array = read_as::<f64>(path, f64::from)
        .or_else(|| read_as::<f32>(path, f64::from))
        .or_else(|| read_as::<u8>(path, f64::from))
        .or_else(|| read_as::<i8>(path, f64::from))
        .or_else(|| read_as::<u16>(path, f64::from))
        .or_else(|| read_as::<i16>(path, f64::from))
        .or_else(|| read_as::<u32>(path, f64::from))
        .or_else(|| read_as::<i32>(path, f64::from))
        .or_else(|| read_as::<i64>(path, |x| x as f64))
        .or_else(|| read_as::<bool>(path, f64::from))
        .unwrap_or_else(|| Err(format!("{path}: save the array as float64, float32, integers or booleans").into()))?;

    let (&samples, others) = array.shape().split_first().ok_or(format!("{path}: it holds one number, not an array"))?;
    Ok(array.to_shape((samples, others.iter().product::<usize>()))?.into_owned())
}
