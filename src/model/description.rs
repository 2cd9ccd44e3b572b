//! The name and the dimensions of a setting.

/// What a model or a report is of, so that an exported one can be told from others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Description {
    /// The kind of setting.
    pub name: String,
    /// Its dimensions, each with its name. The model of σ alone has none.
    pub dimensions: Vec<(String, usize)>,
}

impl Description {
    /// A setting of this name, with no dimensions yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), dimensions: Vec::new() }
    }

    /// Adds a dimension.
    #[must_use]
    pub fn with(mut self, name: &str, value: usize) -> Self {
        self.dimensions.push((name.to_owned(), value));
        self
    }
}

/// A field that is exported as the version of this crate.
#[cfg(feature = "serde")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version;

#[cfg(feature = "serde")]
impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(env!("CARGO_PKG_VERSION"))
    }
}
