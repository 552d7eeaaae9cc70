//! Variations on the shipped weights file.

use std::collections::{BTreeMap, HashMap};

use safetensors::{Dtype, SafeTensors, tensor::TensorView};

pub const SHIPPED: &[u8] = include_bytes!("../../../weights/small.safetensors");

pub struct WeightsFile {
    pub header: HashMap<String, String>,
    pub tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
}

impl WeightsFile {
    /// The bytes of the shipped file after `change`.
    pub fn changed(change: impl FnOnce(&mut Self)) -> Vec<u8> {
        let header = SafeTensors::read_metadata(SHIPPED).unwrap().1.metadata().clone().unwrap();
        let tensors = SafeTensors::deserialize(SHIPPED).unwrap().tensors().into_iter();
        let tensors = tensors
            .map(|(name, view)| (name, (view.dtype(), view.shape().into(), view.data().into())));
        let mut file = Self { header, tensors: tensors.collect() };
        change(&mut file);
        let views = file.tensors.iter().map(|(name, (dtype, shape, data))| {
            (name, TensorView::new(*dtype, shape.clone(), data).unwrap())
        });
        safetensors::serialize(views, Some(file.header.clone())).unwrap()
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.header.insert(key.into(), value.into());
    }

    pub fn remove(&mut self, part_of_name: &str) {
        self.tensors.retain(|name, _| !name.contains(part_of_name));
    }

    pub fn fill(&mut self, name: &str, shape: &[usize], value: f32) {
        let data = value.to_le_bytes().repeat(shape.iter().product());
        self.tensors.insert(name.into(), (Dtype::F32, shape.into(), data));
    }
}
