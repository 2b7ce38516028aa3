//! The random sparse matrix of the NAS benchmark CG.

#[path = "../nas/mod.rs"]
mod nas;

/// In compressed rows.
pub struct Matrix {
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl Matrix {
    /// A weighted sum of the outer products of `n` vectors, each with `nonzer` random entries.
    pub fn random(n: usize, nonzer: usize, shift: f64) -> Self {
        let mut draw = nas::draws();
        draw();

        let mut rows = vec![Vec::new(); n];
        for i in 0..n {
            let mut vector = Vec::<(usize, f64)>::new();
            while vector.len() < nonzer {
                let (value, position) = (draw(), (draw() * n.next_power_of_two() as f64) as usize);
                if position < n && vector.iter().all(|&(taken, _)| taken != position) {
                    vector.push((position, value));
                }
            }
            vector.retain(|&(position, _)| position != i);
            vector.push((i, 0.5));

            let weight = 0.1_f64.powf(i as f64 / n as f64);
            for &(row, left) in &vector {
                rows[row]
                    .extend(vector.iter().map(|&(column, right)| (column, weight * left * right)));
            }
            rows[i].push((i, 0.1 - shift));
        }

        let mut matrix = Self { starts: vec![0], columns: Vec::new(), values: Vec::new() };
        for mut row in rows {
            row.sort_by_key(|&(column, _)| column);
            for entries in row.chunk_by(|left, right| left.0 == right.0) {
                matrix.columns.push(entries[0].0 as u32);
                matrix.values.push(entries.iter().map(|&(_, value)| value).sum());
            }
            matrix.starts.push(matrix.values.len());
        }
        matrix
    }
}
