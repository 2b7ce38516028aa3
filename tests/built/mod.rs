//! Finds what cargo, or a bundle, has put beside a test program.

use std::{env, path::PathBuf};

pub fn example(name: &str) -> PathBuf {
    let test = env::current_exe().unwrap();
    let mut places = test.ancestors().map(|folder| folder.join("examples").join(name));
    places.find(|place| place.is_file()).expect("the examples are built")
}
