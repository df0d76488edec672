//! Reads a safetensors file one tensor at a time, so that the whole is never in memory.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use safetensors::{Dtype, tensor::Metadata};

use crate::models::Failure;

pub struct Checkpoint {
    file: File,
    contents: Metadata,
    first_byte: u64,
}

/// A vector is one row.
pub struct Matrix {
    pub columns: usize,
    pub values: Vec<f32>,
}

impl Matrix {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.columns)
    }
}

impl Checkpoint {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let (mut file, mut length) = (File::open(path)?, [0; 8]);
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let contents = serde_json::from_reader(std::io::BufReader::new((&file).take(length)))?;
        Ok(Self { file, contents, first_byte: 8 + length })
    }

    pub fn matrix(&self, name: &str) -> Result<Matrix, Failure> {
        let (info, mut file) = (self.contents.info(name).ok_or(format!("its weights lack {name}"))?, &self.file);
        let ((start, end), mut bytes) = (info.data_offsets, Vec::new());
        file.seek(SeekFrom::Start(self.first_byte + start as u64))?;
        if file.take((end - start) as u64).read_to_end(&mut bytes)? < end - start {
            return Err("its weights are cut short".into());
        }
        let values = match info.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            Dtype::F16 => bytes.as_chunks().0.iter().map(|&half| half::f16::from_le_bytes(half).to_f32()).collect(),
            other => return Err(format!("its weights are {other:?}, not F32 or F16").into()),
        };
        Ok(Matrix { columns: info.shape.last().copied().unwrap_or(1).max(1), values })
    }
}
