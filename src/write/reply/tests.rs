use super::read_all;
use crate::domain::{Draft, Part};

/// The reply with citations as `{n}` and sentences parted by `¦`, the same whole and a character at a time.
fn read(reply: &str) -> String {
    let whole = read_all([reply], 3);
    assert_eq!(whole, read_all(reply.split_inclusive(|_| true), 3), "{reply}");
    let shown = |part: &Part| if let Part::Cite(n) = part { format!("{{{n}}}") } else { part.markdown() };
    whole.iter().map(|draft| draft.parts.iter().map(shown).collect::<String>()).collect::<Vec<_>>().join("¦")
}

#[test]
fn every_form_of_marker_becomes_one() {
    for marker in [
        "[1]",
        "【1】",
        "【1†L1-L4】",
        "[[1]]",
        "[[Source:1]]",
        "[doc1]",
        "[Document 1: Tides]",
        "[^1]",
        "[source 1]",
        "(Source 1)",
        "[web:1]",
        "［1］",
        "<sup>1</sup>",
        "[1](https://made.up/a_(b))",
        "[1, 99]",
    ] {
        assert_eq!(read(&format!("Tides rise {marker}.")), "Tides rise {1}.", "{marker}");
    }
    for marker in ["[1][2][3]", "[1, 2,3]", "[1-3]", "[1–9]", "[1，2、3]", "[1; 2-3]", "(Sources 1, 2 and 3)"] {
        assert_eq!(read(&format!("Tides rise{marker}.")), "Tides rise{1}{2}{3}.", "{marker}");
    }
}

#[test]
fn other_brackets_are_left_as_written() {
    for text in [
        "Use `a[1]` or a[1] or row_list[2]",
        "It lies in [0, 1] or [20, 30], or the interval [1, 2], at items[7]",
        "In [2024] [x] (source unknown)",
        "```\nb = items[1]\n\nc = [2]. D\n```",
        "Open [ and never closed",
    ] {
        assert_eq!(read(text), text);
    }
}

#[test]
fn what_the_model_made_up_is_never_a_link() {
    assert_eq!(
        read("Tides rise [99]. See [this](javascript:alert(1)) ![a chart](http://x/y.png)!"),
        "Tides rise.¦ See this a chart!"
    );
    assert_eq!(read("Tides rise\u{e200}cite\u{e202}turn0search1\u{e201}."), "Tides rise.");
    for list in [
        "**Sources:**\n1. Tides, https://made.up\n- Moon",
        "## References\n\n[1] Tides",
        "[1]: https://made.up",
        "Sources: [1], [2]",
    ] {
        assert_eq!(read(&format!("Tides rise [1].\n\n{list}")), "Tides rise {1}.", "{list}");
    }
    assert_eq!(
        read("Iron helps.\nSources of it vary [1].\nSources:\n- Lentils [2]"),
        "Iron helps.¦\nSources of it vary {1}.¦\n- Lentils {2}"
    );
}

#[test]
fn thinking_is_never_part_of_the_answer() {
    for reply in [
        "<think>Hm [2]. So.</think>\n\nYes [1].",
        " <thinking></thinking>Yes [1].",
        "Hm [2]. Let me see.\n</think>\nYes [1].",
        "[THINK]Hm[/THINK]Yes [1].",
    ] {
        assert_eq!(read(reply), "Yes {1}.");
    }
    assert_eq!(read("<think>It ran out of room"), "");
    assert_eq!(read("So:\n```\n</think>\n```"), "So:¦\n```\n</think>\n```");
    assert_eq!(read("End with `</think>` there."), "End with `</think>` there.");
}

#[test]
fn citations_stay_with_their_sentence() {
    assert_eq!(
        read("Dr. Hale said so. [1] It is in the U.S.[2] Two [3].\n\n1. One [1]\n2. Two"),
        "Dr. Hale said so. {1}¦ It is in the U.S.{2}¦ Two {3}.¦\n\n1. One {1}¦\n2. Two"
    );
    assert_eq!(read("月球引起潮汐[1]。太阳也是。[2]对。"), "月球引起潮汐{1}。¦太阳也是。{2}¦对。");
}

#[test]
fn drafts_hold_plain_statements() {
    let drafts =
        read_all(["## Ports\n- **Avonmouth** is first [1].\n\n| Port | Range |\n|---|---|\n| Hull | 7 m [2] |"], 3);
    let prose: Vec<_> = drafts
        .iter()
        .filter(|draft| draft.is_prose)
        .map(|Draft { text, table_header, .. }| (text.as_str(), table_header.as_deref()))
        .collect();
    assert_eq!(prose, [("Avonmouth is first.", None), ("Hull | 7 m", Some("Port | Range"))]);
}

#[test]
fn chunk_boundaries_never_change_the_result() {
    let pieces = [
        "[", "]", "1", "2", "99", ",", "-", " ", "(", ")", "`", "```", "\n", "!", "【", "】", "Tide", ". ", "。", "|",
        "<think>", "</think>", "Sources:", "a", "http://x",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        read(&(0..random.usize(..24)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
    }
}
