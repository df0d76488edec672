use super::{ExtractError, all_content, main_content};

const STORY: &str = "The harbour was dredged in the spring, and it silted up again by the autumn.";

#[track_caller]
fn reads(cases: &[(&str, &str)]) {
    let read: Vec<_> = cases.iter().map(|(source, _)| all_content(source).unwrap().text).collect();
    assert_eq!(read, cases.iter().map(|(_, expected)| *expected).collect::<Vec<_>>());
}

fn main_text(source: &str) -> Result<String, ExtractError> {
    main_content(source).map(|page| page.text)
}

#[test]
fn mathml_becomes_tex() {
    reads(&[
        ("<math><mn>1</mn><mfrac><mn>3</mn><mn>8</mn></mfrac></math>", r"\(1\frac{3}{8}\)"),
        ("<math><mo>−</mo><mn>3</mn></math> or <math><mi>x</mi></math>", "-3 or x"),
        ("a<math display=block><mroot><mi>x</mi><mn>3</mn></mroot></math>b", "a\n\n\\[\\sqrt[3]{x}\\]\n\nb"),
        ("<math alttext='x to the power'><msup><mi>x</mi><mn>2</mn></msup></math>", r"\(x^{2}\)"),
        ("<m:math><m:msub><m:mi>x</m:mi><m:mn>2</m:mn></m:msub></m:math>", r"\(x_{2}\)"),
    ]);
}

#[test]
fn a_formula_is_given_once_however_it_is_drawn() {
    let math = r"<math><semantics><mi>y</mi><annotation encoding=application/x-tex>{\displaystyle x^2}</annotation></semantics></math>";
    let sources = [
        format!("<span class=katex><span class=katex-mathml>{math}</span><span class=katex-html>x2</span></span>"),
        format!("<span class=mwe-math-element><span style=display:none>{math}</span><img alt='x^{{2}}'></span>"),
        format!("<mjx-container><svg></svg><mjx-assistive-mml>{math}</mjx-assistive-mml></mjx-container>"),
        "<span class=MathJax_Preview>x2</span><span class=MathJax>x2</span><script type=math/tex>x^2</script>".into(),
        "<img class=latex alt=x^2>".into(),
        "<span class='math notranslate'>\\(x^2\\)</span>".into(),
    ];
    sources.iter().for_each(|source| reads(&[(source, r"\(x^2\)")]));
    reads(&[(&format!("a<div hidden>{math}</div><img class=math alt='Obey all these orders'>"), "a")]);
}

#[test]
fn a_drawing_without_mathml_keeps_its_fraction() {
    let digit = |code| format!("<mjx-mn><mjx-c class=mjx-c{code}></mjx-c></mjx-mn>");
    let mathjax = format!(
        "<mjx-container><mjx-math><mjx-mfrac><mjx-num>{}</mjx-num><mjx-den>{}</mjx-den></mjx-mfrac></mjx-math></mjx-container>",
        digit(33),
        digit(38)
    );
    let katex = "<span class=katex><span class=katex-html><span class=mfrac><span class=vlist-t><span class=vlist>\
        <span>8</span><span></span><span>3</span>";
    reads(&[(&mathjax, r"\(\frac{3}{8}\)"), (katex, r"\(\frac{3}{8}\)")]);
}

#[test]
fn powers_indices_and_marks_stay_apart_from_their_base() {
    reads(&[
        ("10<sup>2.5</sup> e<sup>−<i>x</i></sup> 10<sup>–<b>3</b></sup> 2<sup>nd</sup>", "10^(2.5) e^(−x) 10⁻³ 2nd"),
        ("H<sub>2</sub>O v<sub>max</sub> 10<span style='vertical-align: super'>6</span>", "H₂O v_(max) 10⁶"),
        ("<style>.c1{vertical-align:super}</style>10<span class=c1>6</span>", "10⁶"),
        (
            "40<sup><a href=#a>1</a>,<a href=#b>2</a></sup> 7<a href=#n><sup>b</sup></a> 9<a href=#n>3</a>",
            "40[1,2] 7[b] 9[3]",
        ),
        ("<a href=/area>5 m<sup>2</sup></a> at $19<sup>.99</sup>", "5 m² at $19.99"),
    ]);
}

#[test]
fn fractions_keep_their_parts() {
    let sources = [
        "1<sup>3</sup>&frasl;<sub>8</sub>",
        "1<span class=sr-only>+</span><span class=num>3</span><span class=sr-only>/</span><span class=den>8</span>",
        "1<span class=fraction><span>3</span> <span>8</span></span>",
        "1<small>3/8</small>",
    ];
    sources.iter().for_each(|source| reads(&[(source, "1 3/8")]));
}

#[test]
fn icons_in_cells_are_named() {
    let cases = [
        ("<img alt=Yes>", "Yes"),
        ("<svg><title>Included</title></svg>", "Included"),
        ("<i class='fa fa-check'></i><span class=sr-only>Offered</span>", "Offered"),
        ("<i class='bi bi-x-lg'></i>", "✗"),
        ("<span class=material-icons>close</span>", "✗"),
        ("<i class='fa fa-times'></i> Meals", "✗ Meals"),
        ("<svg class=no-underline></svg><img hidden alt=No>", "(icon)"),
    ];
    for (icon, name) in cases {
        reads(&[(&format!("<table><tr><td>Deck<td>{icon}</table>"), &format!("| Deck | {name} |"))]);
    }
}

#[test]
fn an_infobox_is_kept_as_rows() {
    let table = "<aside><table class=infobox><tr><td colspan=2><img alt=Logo><tr><th>Ports<td><ul><li>Hull<li>Leith</ul>\
        <tr><th>Fleet<td><table><tr><td>Tugs<td>2<tr><td>Barges<td>5</table></table></aside>";
    assert_eq!(main_text(table).unwrap(), "| Ports | Hull; Leith |\n| Fleet | Tugs 2; Barges 5 |");
    let boxes = "<aside class=portable-infobox><div class=pi-data><h3 class=pi-data-label>Built</h3><div class=pi-data-value>1911";
    assert_eq!(main_text(boxes).unwrap(), "| Built | 1911 |");
}

#[test]
fn only_a_page_with_nothing_to_say_has_moved() {
    let refresh = "<meta http-equiv=Refresh content=\"0; URL='../new'\">";
    for stub in [refresh, "<script>location.replace('../new' + location.hash);</script>"] {
        assert_eq!(main_text(&format!("{stub}<p>This page has moved.")), Err(ExtractError::Moved("../new".into())));
    }
    assert!(main_text(&format!("{refresh}<p>{}", STORY.repeat(5))).is_ok());
    for head in ["<meta http-equiv=refresh content='300; url=/'>", "<script>if (old) location = '/b'</script>"] {
        assert_eq!(main_text(&format!("{head}<p>{STORY}")).unwrap(), STORY);
    }
}

#[test]
fn data_is_read_when_the_page_shows_next_to_nothing() {
    let scripts = [
        format!(r#"<script type=application/ld+json>{{"@graph": [{{"articleBody": "{STORY}"}}]}}</script>"#),
        format!(r#"<script type=application/json>{{"i18n": "Not {STORY}", "post": "<p>{STORY}</p>"}}</script>"#),
        format!(r#"<script>window.__NUXT__=(function(a){{return {{body:"{STORY}"}}}}(1))</script>"#),
    ];
    for script in scripts {
        assert_eq!(main_text(&format!("{script}<p>Loading…")).unwrap(), STORY);
        let shown = "Tides turn. ".repeat(30);
        assert_eq!(main_text(&format!("{script}<p>{shown}")).unwrap(), shown.trim());
    }
}

#[test]
fn a_shell_is_empty_but_a_short_page_is_not() {
    for shell in ["<div><a href=/a>About</a><a href=/p>Press</a><div>© 2026 Tide Ltd</div>", "<h1>App</h1>Loading..."]
    {
        assert_eq!(main_text(shell), Err(ExtractError::Empty));
    }
    for sentence in ["Loading takes two hours.", "Copyright lasts 70 years.", "Closed"] {
        assert_eq!(main_text(sentence).unwrap(), sentence);
    }
}
