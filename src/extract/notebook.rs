//! Jupyter notebooks: Markdown, code and the outputs that are text.

use serde_json::Value;

use super::{ExtractError, append, code, html, plain};
use crate::domain::{Page, Place};

pub fn read(source: &str) -> Result<Page, ExtractError> {
    let damaged = || ExtractError::Damaged("notebook".to_owned());
    let notebook: Value = serde_json::from_str(source).map_err(|_| damaged())?;
    // Before version 4, cells lay in worksheets and code was "input".
    let cells = notebook["cells"].as_array().or(notebook["worksheets"][0]["cells"].as_array()).ok_or_else(damaged)?;
    let mut page = Page::default();
    for (number, cell) in (1..).zip(cells) {
        page.begin(Place::Part(format!("cell {number}")));
        let source = lines(&cell["source"]) + &lines(&cell["input"]);
        if cell["cell_type"] == "markdown" {
            let part = plain::markdown(&source)?;
            append(&mut page, &part);
            if page.metadata.title.is_empty() {
                page.metadata.title = part.metadata.title;
            }
        } else {
            code::push(&mut page, &source);
        }
        cell["outputs"].as_array().into_iter().flatten().try_for_each(|output| push_output(&mut page, output))?;
    }
    Ok(page)
}

fn push_output(page: &mut Page, output: &Value) -> Result<(), ExtractError> {
    let data = |kind: &str| lines(&output["data"][kind]);
    let words = lines(&output["text"]) + &data("text/plain");
    // Such as "<Figure size 640x480>", which stands in for a picture, but not "<Quantity(5.2, 'meter')>".
    let is_stand_in = words.starts_with('<')
        && words.ends_with('>')
        && !words.contains('\n')
        && ["<Figure", "<Axes", "<matplotlib", "<IPython", " at 0x"].iter().any(|sign| words.contains(sign));
    if data("text/html").contains("<table") || (is_stand_in && !data("text/html").is_empty()) {
        append(page, &html::all_content(&data("text/html"))?);
    } else if !data("text/markdown").is_empty() {
        append(page, &plain::markdown(&data("text/markdown"))?);
    } else if !data("text/latex").is_empty() {
        // The plain form draws fractions and powers over several lines.
        append(page, &plain::markdown(&data("text/latex"))?);
    } else if let Some(error) = output["ename"].as_str() {
        code::push(page, &format!("{error}: {}", lines(&output["evalue"])));
    } else if !is_stand_in {
        code::push(page, &plain::without_colour_codes(&words));
    }
    Ok(())
}

fn lines(value: &Value) -> String {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str).collect()
}

#[cfg(test)]
mod tests {
    use crate::extract::{place_of, read_named};

    #[test]
    fn cells_are_read_without_their_pictures() {
        let outputs =
            serde_json::json!([{"text": ["42\n"]}, {"data": {"image/png": "iVBOR", "text/plain": "<Figure>"}}]);
        let notebook = serde_json::json!({"cells": [
            {"cell_type": "markdown", "source": "# Tides"}, {"cell_type": "code", "source": ["print(x)"], "outputs": outputs},
        ]});
        let page = read_named("a.ipynb", notebook.to_string()).unwrap();
        assert_eq!(page.text, "# Tides\n\n```\nprint(x)\n```\n\n```\n42\n```");
        assert_eq!(place_of(&page, "42"), "cell 2");
    }

    #[test]
    fn results_in_html_or_angle_brackets_are_kept() {
        let outputs = serde_json::json!([
            {"data": {"text/html": "<b>Total 42</b>", "text/plain": "<IPython.core.display.HTML object>"}},
            {"data": {"text/plain": "<Quantity 5.2 m>"}},
        ]);
        let page = read_named("a.ipynb", serde_json::json!({"cells": [{"outputs": outputs}]}).to_string()).unwrap();
        assert_eq!(page.text, "Total 42\n\n```\n<Quantity 5.2 m>\n```");
    }
}
