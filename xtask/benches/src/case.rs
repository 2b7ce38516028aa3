//! A workload made of its data and a few functions.

use sokko::{Result, prelude::*};

use crate::timing::Workload;

pub type Built = Result<Box<dyn Workload>>;

pub struct Case<Data> {
    pub space: Space,
    pub data: Data,
    pub prepare: fn(&mut Data) -> Result<()>,
    pub run: fn(&Space, &mut Data) -> Result<()>,
    pub is_right: fn(&Space, &Data) -> Result<bool>,
    pub checksum: fn(&Data) -> Result<Option<u64>>,
    pub operations: u32,
    pub bytes: Option<usize>,
}

pub fn case<Data>(
    space: &Space,
    data: Data,
    run: fn(&Space, &mut Data) -> Result<()>,
    is_right: fn(&Space, &Data) -> Result<bool>,
) -> Case<Data> {
    Case {
        space: space.clone(),
        data,
        prepare: |_| Ok(()),
        run,
        is_right,
        checksum: |_| Ok(None),
        operations: 1,
        bytes: None,
    }
}

impl<Data: 'static> Case<Data> {
    pub fn moving(self, bytes: usize) -> Built {
        Ok(Box::new(Self { bytes: Some(bytes), ..self }))
    }
}

impl<Data> Workload for Case<Data> {
    fn prepare(&mut self) -> Result<()> {
        (self.prepare)(&mut self.data)
    }

    fn run(&mut self) -> Result<()> {
        (self.run)(&self.space, &mut self.data)
    }

    fn is_right(&self) -> Result<bool> {
        (self.is_right)(&self.space, &self.data)
    }

    fn checksum(&self) -> Result<Option<u64>> {
        (self.checksum)(&self.data)
    }

    fn operations(&self) -> u32 {
        self.operations
    }

    fn bytes(&self) -> Option<usize> {
        self.bytes
    }
}

/// SplitMix64's output function, as in the peers.
#[kernel]
pub fn random_bits(position: usize) -> u64 {
    let mut bits = (position as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}
