//! The ranks of an MPI communicator.
//!
//! A rank that leaves early would hang the others in their next collective call. So all steps use the same one, an
//! exchange of [`Message`]s, and a rank that fails sends its cause in place of whatever was due. Every rank reads the same
//! messages, so all know alike when the call is over.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mpi::Count;
use mpi::collective::{CommunicatorCollectives, Root, SystemOperation};
use mpi::datatype::PartitionMut;
use mpi::topology::Communicator;
use send_wrapper::SendWrapper;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Share;
use crate::error::{self, Error, Result};

/// MPI counts the bytes of a message in 32 bits.
const MAX_BYTES: usize = Count::MAX as usize;

/// What can be sent to another rank.
pub(crate) trait Portable: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Portable for T {}

#[derive(Serialize, Deserialize)]
enum Message {
    Step { description: String, value: Vec<u8> },
    Failure { cause: String },
}

#[derive(Clone)]
pub(crate) struct Cluster<'a> {
    /// The wrapper lets a builder stay `Send`, and keeps MPI to the thread that gave the communicator.
    communicator: SendWrapper<&'a dyn Communicator>,
    share: Share,
    /// Whether an exchange has ended the call on all ranks.
    is_over: Arc<AtomicBool>,
}

impl fmt::Debug for Cluster<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.share.fmt(f)
    }
}

impl<'a> Cluster<'a> {
    pub(super) fn new(communicator: &'a dyn Communicator) -> Self {
        let share = Share { rank: communicator.rank() as usize, ranks: communicator.size() as usize };
        Self { communicator: SendWrapper::new(communicator), share, is_over: Arc::default() }
    }

    pub(super) fn share(&self) -> Share {
        self.share
    }

    pub(super) fn together<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
            Err(Error::OnRank { rank: self.share.rank, cause: format!("it panicked: {}", panic_message(&*panic)) })
        });
        match &outcome {
            Ok(_) => drop(self.gather("the end of the call", ())?),
            Err(_) if self.is_over.load(Ordering::Relaxed) => {}
            Err(error) => {
                let cause = if let Error::OnRank { cause, .. } = error { cause.clone() } else { error.to_string() };
                // The exchange reports a failure, but this rank has the typed one.
                let _ = self.exchange(&Message::Failure { cause });
            }
        }
        outcome
    }

    pub(super) fn gather<T: Portable>(&self, step: &str, own: T) -> Result<Vec<T>> {
        let value = postcard::to_stdvec(&own).map_err(Error::other)?;
        let values = self.exchange(&Message::Step { description: step.to_owned(), value })?;
        values.iter().map(|value| postcard::from_bytes(value).map_err(Error::other)).collect()
    }

    /// An all-reduce may round differently on each rank, so the first rank sums for all.
    pub(super) fn sum(&self, values: &mut [f64]) -> Result<()> {
        error::at_most("the number of entries in a shared product", values.len(), MAX_BYTES)?;
        self.gather(&format!("a sum of {} numbers", values.len()), ())?;

        let root = self.communicator.process_at_rank(0);
        if self.share.rank == 0 {
            let own = values.to_vec();
            root.reduce_into_root(&own[..], values, SystemOperation::sum());
        } else {
            root.reduce_into(values, SystemOperation::sum());
        }
        root.broadcast_into(values);
        Ok(())
    }

    /// Every rank's value, if all have reached the same step. An error here is the same on all ranks.
    fn exchange(&self, own: &Message) -> Result<Vec<Vec<u8>>> {
        let own = postcard::to_stdvec(own).map_err(Error::other)?;
        self.all_gather(&own).and_then(values_of_one_step).inspect_err(|_| self.is_over.store(true, Ordering::Relaxed))
    }

    fn all_gather(&self, own: &[u8]) -> Result<Vec<Message>> {
        let mut lengths = vec![0; self.share.ranks];
        self.communicator.all_gather_into(&own.len(), &mut lengths[..]);
        let total = error::at_most("the number of bytes that the ranks exchange", lengths.iter().sum(), MAX_BYTES)?;

        let counts: Vec<Count> = lengths.iter().map(|&length: &usize| length as Count).collect();
        let starts: Vec<Count> =
            counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))).collect();
        let mut bytes = vec![0_u8; total];
        let mut parts = PartitionMut::new(&mut bytes[..], &counts[..], &starts[..]);
        self.communicator.all_gather_varcount_into(own, &mut parts);

        starts.iter().map(|&start| postcard::from_bytes(&bytes[start as usize..]).map_err(Error::other)).collect()
    }
}

fn values_of_one_step(messages: Vec<Message>) -> Result<Vec<Vec<u8>>> {
    let mut descriptions = Vec::new();
    let mut values = Vec::new();
    for (rank, message) in messages.into_iter().enumerate() {
        match message {
            Message::Failure { cause } => return Err(Error::OnRank { rank, cause }),
            Message::Step { description, value } => {
                descriptions.push(description);
                values.push(value);
            }
        }
    }

    match descriptions.iter().position(|description| *description != descriptions[0]) {
        Some(rank) => {
            Err(Error::RanksDisagree { rank, first: descriptions[0].clone(), other: descriptions[rank].clone() })
        }
        None => Ok(values),
    }
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
