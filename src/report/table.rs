//! Tables for terminals and for Markdown. The first row is the heading.

use itertools::Itertools;

pub type Rows = Vec<Vec<String>>;

pub fn row<const N: usize>(cells: [&dyn std::fmt::Display; N]) -> Vec<String> {
    cells.iter().map(ToString::to_string).collect()
}

/// Renders `rows` as aligned columns. Numeric columns are right-aligned.
pub fn render_text(rows: &[Vec<String>], indent: &str) -> String {
    let column = |index: usize| rows.iter().filter_map(move |row| row.get(index));
    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widths =
        (0..column_count).map(|index| column(index).map(|cell| cell.chars().count()).max().unwrap_or(0)).collect_vec();
    let numeric =
        (0..column_count).map(|index| column(index).skip(1).all(|cell| cell.parse::<u64>().is_ok())).collect_vec();
    let render_row = |row: &Vec<String>| {
        let mut cells = row.iter().zip(widths.iter().zip(&numeric));
        let cells = cells.by_ref().map(
            |(cell, (&width, &numeric))| if numeric { format!("{cell:>width$}") } else { format!("{cell:width$}") },
        );
        format!("{indent}{}\n", cells.format("  ").to_string().trim_end())
    };
    rows.iter().map(render_row).collect()
}

/// The cells of `rows` must already be escaped.
pub fn render_markdown(rows: &[Vec<String>]) -> String {
    let mut lines = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect_vec();
    lines.insert(1, format!("|{}\n", "---|".repeat(rows[0].len())));
    lines.concat()
}
