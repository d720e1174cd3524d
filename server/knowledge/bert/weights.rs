//! Reads tensors from a safetensors file, each when it is asked for.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;

use half::{bf16, f16};
use ndarray::{Array1, Array2};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use crate::knowledge::Fallible;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

pub struct Weights {
    file: File,
    header: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Fallible<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(MAX_HEADER_BYTES);
        let mut json = Vec::new();
        (&file).take(length).read_to_end(&mut json)?;
        let (header, data_start) = (serde_json::from_slice::<Metadata>(&json)?, 8 + length);
        if file.metadata()?.len().checked_sub(data_start) != Some(header.data_len() as u64) {
            return Err("it is not as long as its header says".into());
        }
        Ok(Self { file, header, data_start })
    }

    pub fn vector(&self, name: &str, length: usize) -> Fallible<Array1<f32>> {
        Ok(self.read(self.find(name, &[length])?, 0, length)?.into())
    }

    pub fn matrix(&self, name: &str, shape: [usize; 2]) -> Fallible<Array2<f32>> {
        let values = self.read(self.find(name, &shape)?, 0, shape[0] * shape[1])?;
        Ok(Array2::from_shape_vec(shape, values)?)
    }

    /// One row of a matrix that is too large to hold.
    pub fn row(&self, name: &str, shape: [usize; 2], row: usize) -> Fallible<Array1<f32>> {
        let tensor = self.find(name, &shape)?;
        if row >= shape[0] {
            return Err(format!("{name} has no row {row}").into());
        }
        Ok(self.read(tensor, row * shape[1], shape[1])?.into())
    }

    fn find(&self, name: &str, shape: &[usize]) -> Fallible<&TensorInfo> {
        // A model that was saved with a head has a prefix, and one from TensorFlow has its own names for a norm's parts.
        let converted = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta");
        let named = |name: &str| self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")));
        let tensor = named(name).or_else(|| named(&converted)).ok_or_else(|| format!("it has no {name}"))?;
        if tensor.shape != shape {
            return Err(format!("{name} has the shape {:?}, not {shape:?}", tensor.shape).into());
        }
        Ok(tensor)
    }

    fn read(&self, tensor: &TensorInfo, first: usize, count: usize) -> Fallible<Vec<f32>> {
        fn decode<const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> f32) -> Vec<f32> {
            bytes.as_chunks().0.iter().map(|&chunk| value(chunk)).collect()
        }
        let size = tensor.dtype.bitsize() / 8;
        let mut bytes = vec![0; count * size];
        self.file
            .read_exact_at(&mut bytes, self.data_start + (tensor.data_offsets.0 + first * size) as u64)?;
        Ok(match tensor.dtype {
            Dtype::F64 => decode(&bytes, |chunk| f64::from_le_bytes(chunk) as f32),
            Dtype::F32 => decode(&bytes, f32::from_le_bytes),
            Dtype::F16 => decode(&bytes, |chunk| f16::from_le_bytes(chunk).to_f32()),
            Dtype::BF16 => decode(&bytes, |chunk| bf16::from_le_bytes(chunk).to_f32()),
            other => return Err(format!("its weights are of the type {other:?}").into()),
        })
    }
}
