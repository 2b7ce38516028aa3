//! A graph as text, for Graphviz and for Mermaid.

use std::fmt::Write;

use super::block::{Action, Step};

/// The nodes and edges of a graph. A child or a loop has a dashed edge to each first node of its body.
#[derive(Clone, Debug, Default)]
pub struct Diagram {
    names: Vec<String>,
    /// From, to, and whether it leads into a body.
    edges: Vec<(usize, usize, bool)>,
}

impl Diagram {
    pub(super) fn of(steps: &[Step<'_>]) -> Self {
        let mut diagram = Self::default();
        diagram.add(steps, None);
        diagram
    }

    fn add(&mut self, steps: &[Step<'_>], owner: Option<usize>) {
        let first = self.names.len();
        self.names.extend(steps.iter().map(|step| step.name.clone()));
        for (step, number) in steps.iter().zip(first..) {
            let mut after = step.after.clone();
            after.sort_unstable();
            after.dedup();
            self.edges
                .extend(owner.filter(|_| after.is_empty()).map(|owner| (owner, number, true)));
            self.edges.extend(after.into_iter().map(|earlier| (first + earlier, number, false)));
            if let Action::Repeat(_, body) = &step.action {
                self.add(&body.steps, Some(number));
            }
        }
    }

    /// In Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        let escape = |letter: char| match letter {
            '"' | '\\' => format!("\\{letter}"),
            '&' => "&amp;".to_owned(),
            '\n' => "\\n".to_owned(),
            _ if letter.is_control() => " ".to_owned(),
            _ => letter.to_string(),
        };
        let mut text = "digraph {\n".to_owned();
        for (number, name) in self.names.iter().enumerate() {
            writeln!(
                text,
                "  n{number} [shape=box, label=\"{}\"];",
                String::from_iter(name.chars().map(escape))
            )
            .unwrap();
        }
        for (from, to, enters) in &self.edges {
            writeln!(text, "  n{from} -> n{to}{};", if *enters { " [style=dashed]" } else { "" })
                .unwrap();
        }
        text + "}\n"
    }

    /// As a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let escape = |letter: char| match letter {
            _ if letter.is_alphanumeric() || " +./".contains(letter) => letter.to_string(),
            _ => format!("#{};", u32::from(letter)),
        };
        let mut text = "flowchart TD\n".to_owned();
        for (number, name) in self.names.iter().enumerate() {
            // Mermaid takes no empty label.
            writeln!(text, "  n{number}[\"{:1}\"]", String::from_iter(name.chars().map(escape)))
                .unwrap();
        }
        for (from, to, enters) in &self.edges {
            writeln!(text, "  n{from} {} n{to}", if *enters { "-.->" } else { "-->" }).unwrap();
        }
        text
    }
}
