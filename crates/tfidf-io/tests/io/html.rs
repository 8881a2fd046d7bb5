use super::*;

#[test]
fn a_page_is_its_title_and_visible_text() {
    for (html, expected) in [
        ("<b>un</b>do <a href='x>y'>it</a>", "undo it"),
        ("<p>one<p>two<br>three<table><tr><td>a<td>b</table>", "one\n\ntwo\nthree\n\na b"),
        ("caf&eacute; &amp; &#x1F355; &lt;b&gt; a < b", "café & 🍕 <b> a < b"),
        ("<style>p { x: y }</style><SCRIPT>if (a</b) { '<p>' }</SCRIPT>seen<!-- <p>no -->", "seen"),
        ("<template><p>no</template><script src=x />a \n\t b", "a b"),
        ("<pre>a\n  b</pre>c", "a\n  b\n\nc"),
        ("<title> A &amp;\n B </title><svg><title>icon</title></svg>text", "A & B text"),
    ] {
        assert_eq!(read_file("a.HTM", html)[0].text, expected);
    }
}

#[test]
fn the_title_is_a_field() {
    let (html, options) =
        ("<title>Moon</title>tides", select_fields(None, &["title^3"], &["title"]));
    let document = &read_with("a.html", html, &options).unwrap().0[0];
    assert_eq!((&*document.text, &*document.fields[0]), ("Moon^3 tides", "title=Moon"));
}
