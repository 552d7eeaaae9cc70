//! The model's metadata.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::MODEL;
use crate::{
    go::POINTS,
    net::{Precision, Summary},
};

/// What a client may want to know beyond the protocol's own fields. It is the metadata's
/// `parameters`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// The network.
    #[serde(flatten)]
    pub network: Summary,
    /// The hardware, in words.
    pub device: String,
    /// The tower's arithmetic.
    pub precision: Precision,
    /// The positions that one client should have in flight to keep the server busy.
    pub best_batch: usize,
}

impl Description {
    /// The reply to a request for the model's metadata.
    pub fn metadata(&self) -> Value {
        let rows =
            |name, datatype| json!({ "name": name, "datatype": datatype, "shape": [-1, POINTS] });
        let column = |name| json!({ "name": name, "datatype": "FP32", "shape": [-1] });
        json!({
            "name": MODEL,
            "versions": ["1"],
            "platform": "hayago",
            "inputs": [rows("planes", "UINT64"), column("komi")],
            "outputs": [rows("policy", "FP32"), column("value")],
            "parameters": self,
        })
    }
}
