use proptest::prelude::*;

use super::*;

#[test]
fn tables_as_spreadsheets_save_them_read_as_the_clean_file() {
    for content in [
        "id,text\na,\"one, two\"\nb,5\" disk\n",
        "ID;Text\na;one, two\nb;\"5\"\" disk\"\n",
        "sep=;\n Id ; TEXT \na ; one, two\nb; 5\" disk\n",
        "\"id\", \"text\"\n\"a\", \"one, two\" \n\"b\", \"5\"\" disk\"\n",
        "Stock list,\n,\nid,text\na,\"one, two\"\n,\nb,5\" disk\n,\n,\n",
        "# Exported: May 1, 2024\n# By: a, b, c\nid|text\na|one, two\nb|5\" disk\n",
        "Date:,May 1\nid,size,text,\na,1,\"one, two\",\nb,,5\" disk\n",
        ",text,id\n0,\"one, two\",a\n1,5\" disk,b\n",
        "Stock list\nid\ttext\na\tone, two\nb\t\"5\"\" disk\"\n",
        "a\tone, two\nb\t5\" disk\n",
    ] {
        for name in ["a.csv", "a.tsv"] {
            assert_eq!(
                read_file(name, content),
                to_documents(&[("a", "one, two"), ("b", "5\" disk")]),
                "{content}"
            );
        }
    }
}

#[test]
fn notes_report_skipped_rows_and_unsearched_columns() {
    let notes = |content| {
        read_with("a.csv", content, &Options::default())
            .unwrap()
            .1
            .notes
            .iter()
            .map(Note::to_string)
            .collect::<String>()
    };
    assert!(notes("Report\n\nid,text\na,b").contains("above the header on line 3"));
    assert!(notes("id,title,body\na,b,c").contains("\"body\""));
    assert!(notes("Stock list\t\na\tb").contains("the first id is \"Stock list\""));
    assert_eq!(notes("id,title,text,year\na,b,c,1"), "");
}

#[test]
fn data_is_never_taken_for_a_header() {
    assert_rejected("a.csv", "name,body\nx,y\nid,text\n", &["\"name\", \"body\"", "text_field="]);
    assert_rejected("a.csv", "name,body\nx,\"y\nTitle\nz\"\n", &["\"name\", \"body\""]);
    assert_rejected("a.tsv", "id\tbody\nx\ty\n", &["\"id\", \"body\""]);
    assert_eq!(
        read_file("a.tsv", "d1\ttitle\nd2\ttext\n"),
        to_documents(&[("d1", "title"), ("d2", "text")])
    );
    assert_eq!(read_file("a.tsv", "d1\t\nd2\tx\n"), to_documents(&[("d1", ""), ("d2", "x")]));
}

#[test]
fn a_row_that_does_not_fit_is_an_error_not_a_loss() {
    assert_rejected("a.csv", "id,text\na,b\nc,d, e\n", &["line 3:", "expected 2", "found 3"]);
    assert_rejected("a.csv", "id,text\na,b\nrest of b\n", &["line 3:", "found 1"]);
    assert_rejected("a.csv", "id,text\na,\"b\nc,d\n", &["line 2:", "quote"]);
    assert_rejected("a.csv", "id,text\na,\"b\nc,\"d\"\n", &["line 2:", "quote"]);
    assert_rejected("a.csv", "id,text\n,b\n", &["line 2:", "needs one id"]);
    assert_rejected("a.tsv", "a\tb\nc\td\te\n", &["line 2:", "found 3"]);
}

#[test]
fn quotes_in_tab_separated_text_swallow_no_rows() {
    let rows = "a\t\"Go,\" she said\nb\t\"it runs on\nc\tand ends\"\n";
    let expected =
        to_documents(&[("a", "\"Go,\" she said"), ("b", "\"it runs on"), ("c", "and ends\"")]);
    assert_eq!(read_file("a.tsv", rows), expected);
    let headed = format!("id\ttext\n{rows}");
    assert_rejected("a.tsv", &headed, &["line 3:", "format=plain-tsv"]);
    assert_eq!(read_with("a.tsv", &headed, &with_format("plain-tsv")).unwrap().0, expected);
    assert_eq!(
        read_file("a.tsv", "id\ttext\na\t\"two\nlines\"\n"),
        to_documents(&[("a", "two\nlines")])
    );
}

proptest! {
    #![proptest_config(seed_cases(200))]

    #[test]
    fn what_the_csv_crate_writes_is_read_back(
        texts in prop::collection::vec("(x[a\",;|\t\r\né ]{0,10}x|[\",;\n]{0,3})", 0..6),
        separator in prop::sample::select(&b",;\t|"[..]),
        quote_all: bool,
    ) {
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(vec![]);
        writer.write_record(["note", "id", "text"]).unwrap();
        for text in &texts {
            writer.write_record([text, "a", text]).unwrap();
        }
        let read: Vec<_> = read_file("a.csv", writer.into_inner().unwrap()).into_iter().map(|doc| doc.text).collect();
        prop_assert_eq!(read, texts);
    }
}

#[test]
fn a_field_that_an_update_does_not_have_is_a_note() {
    let options = Options { is_update: true, ..select_fields(None, &[], &["topic"]) };
    let (read, summary) = read_with("a.tsv", "a\tb", &options).unwrap();
    assert_eq!(read, to_documents(&[("a", "b")]));
    assert_eq!(summary.notes, [Note::AbsentField("topic".into())]);
}

fn with_escape(escape: &str) -> Options {
    Options { escape: Some(escape.parse().unwrap()), ..Options::default() }
}

#[test]
fn sparks_backslash_escapes_are_decoded_or_reported() {
    for (cell, expected) in [
        (r#""say \"hi\" twice""#, r#"say "hi" twice"#),
        (r#""5\"""#, r#"5""#),
        (r#""\"a\", b""#, r#""a", b"#),
        (r#""C:\\dir \"x\"""#, r#"C:\dir "x""#),
    ] {
        for (name, delimiter) in [("a.csv", ','), ("a.tsv", '\t')] {
            let content = format!("id{delimiter}text\na{delimiter}{cell}\nb{delimiter}end\n");
            assert_rejected(name, &content, &["line 2:", "backslash", "escape_char=\\"]);
            let read = read_with(name, &content, &with_escape("\\")).unwrap().0;
            assert_eq!(read, to_documents(&[("a", expected), ("b", "end")]));
        }
    }
    assert_eq!(read_file("a.csv", "id,text\na,\"C:\\new\\\""), to_documents(&[("a", "C:\\new\\")]));
}

#[test]
fn copy_escapes_are_decoded_or_reported() {
    let content = "1\tone\\ntwo\\tthree \\\\n\n2\t\\N\n";
    assert_rejected("a.tsv", content, &["line 1:", "backslash", "escape_char=\\"]);
    let read = |escape| read_with("a.tsv", content, &with_escape(escape)).unwrap().0;
    assert_eq!(read("\\"), to_documents(&[("1", "one\ntwo\tthree \\n"), ("2", "")]));
    assert_eq!(read("none")[1].text, "\\N");
    assert_eq!(read_file("a.tsv", "1\tC:\\Users\\new")[0].text, "C:\\Users\\new");
}

#[test]
fn a_quoted_line_break_without_a_header_is_an_error_that_asks_for_one() {
    assert_rejected("a.tsv", "1\t\"two\nlines\"\n", &["line 2:", "add a header"]);
}

#[test]
fn the_delimiter_can_be_specified() {
    for delimiter in [":", " ", "\u{1}"] {
        let options = Options { delimiter: Some(delimiter.parse().unwrap()), ..Options::default() };
        let content = ["id", "note", "text\na", "", "b,c;d\n"].join(delimiter);
        assert_eq!(
            read_with("a.csv", content, &options).unwrap().0,
            to_documents(&[("a", "b,c;d")])
        );
    }
}
