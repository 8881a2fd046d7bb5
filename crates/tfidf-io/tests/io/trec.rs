use super::*;

const DOC: &str = "<DOC>\n<DOCNO> FT-1 </DOCNO><DOCID>99</DOCID>\n<!-- note -->\
    <HEADLINE>Salt &amp; pepper</HEADLINE>\n<TEXT type=\"x\"><P>a < b, well&hyph;known caf&#233;\
    <P>R&D</TEXT>\n</DOC>\n";

#[test]
fn the_text_is_what_is_outside_the_tags() {
    let expected = to_documents(&[("FT-1", "Salt & pepper a < b, well known café R&D")]);
    assert_eq!(read_file("a.trec", DOC), expected);
    assert_eq!(
        read_with("ft911", DOC.replace("DOC", "doc"), &with_format("trec")).unwrap().0,
        expected
    );
}

#[test]
fn elements_are_fields() {
    let read = read_with("a.trec", DOC, &select_fields(Some("docid"), &["headline^2"], &["docno"]))
        .unwrap()
        .0;
    assert_eq!((&*read[0].id, &*read[0].text), ("99", "Salt & pepper^2"));
    assert_eq!(read[0].fields, ["docno=FT-1"]);
}

#[test]
fn broken_markup_loses_no_document_silently() {
    for (broken, cause) in [
        ("<DOC><DOCNO>2</DOCNO>", "no </DOC>"),
        ("<DOC>text</DOC>", "no <DOCNO>"),
        ("<DOCNO>2</DOCNO></DOC>", "expected <DOC>"),
    ] {
        for after in ["", DOC] {
            assert_rejected("a.trec", [DOC, broken, after].concat(), &["line 6:", cause]);
        }
    }
}

#[test]
fn a_cdata_section_is_literal_text() {
    let content = "<DOC><DOCNO>1</DOCNO><TEXT>a <![CDATA[ x <b> &amp; y ]]> z</TEXT></DOC>";
    assert_eq!(read_file("a.trec", content), to_documents(&[("1", "a x <b> &amp; y z")]));
}
