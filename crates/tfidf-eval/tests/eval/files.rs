//! Topics, judgements and runs.

use tfidf_eval::{Error, Grades, Judgements, Run, match_query_ids, read_topics, write_run_line};

use crate::assert_error;

/// Each topic of a file with this `content`, as `id=text`.
fn format_topics(content: &str) -> Result<Vec<String>, Error> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("topics.txt");
    std::fs::write(&path, content).unwrap();
    Ok(read_topics(path, None)?
        .iter()
        .map(|topic| format!("{}={}", topic.id, topic.text))
        .collect())
}

fn parse_judgements(content: &str) -> Result<Judgements, Error> {
    Judgements::parse(content, "qrels")
}

#[test]
fn topics_are_read_in_every_common_layout() {
    for content in [
        "51\tsalt & pepper\n52\ttitle\n",
        "\u{feff}51\tsalt & pepper\r\n\r\n52\ttitle",
        "\"51\"\t\"salt & pepper\"\r\"52\"\t\"title\"",
        "51:salt & pepper\n52:4:title\n",
        "qid\tquery\n51\tsalt & pepper\n52\ttitle\n",
        "Text;ID\nsalt & pepper;51\ntitle;52\n",
        r#"{"_id": "51", "text": "salt & pepper", "metadata": {"query": "no"}}
           {"_id": 52, "text": "title"}"#,
        r#"[{"question_id": 51, "question": "salt & pepper"}, {"question_id": "52", "question": "title"}]"#,
        "<top>\n<num> Number: 051\n<title> Topic: salt &amp;\n pepper\n<desc> Description:\nit's <5% &c\n</top>\n\
         <TOP><NUM>52</NUM><TITLE>title</TITLE></TOP>",
        "<topics><top lang='en'><num>51</num><EN-title>salt & pepper</EN-title></top>\
         <top><num> Number: 52 </num><query> title </query><querytime>now</querytime></top></topics>",
        r#"<?xml version="1.0"?><!-- <topic> --><web><topic number="51" type="faceted">
           <description>no</description><query><![CDATA[salt & pepper]]></query></topic>
           <topic number="52">t&#105;tle</topic>no</web>"#,
        "<queries><query><qid>51</qid><content>salt &amp; pepper</content></query>\
         <query id='52'>title</query></queries>",
        "<DOC>\n<DOCNO> 51 </DOCNO>\nsalt & pepper\n</DOC>\n<DOC><DOCNO>52</DOCNO>title</DOC>",
    ] {
        assert_eq!(format_topics(content).unwrap(), ["51=salt & pepper", "52=title"], "{content}");
    }
}

#[test]
fn the_text_of_a_topic_keeps_its_tabs_and_phrase_quotes() {
    let topics = format_topics("1\ta\tb\n2\t\"c d\"\n3\t\"e f\" g\n4\t\"\"\"h i\"\"\"\n").unwrap();
    assert_eq!(topics, ["1=a\tb", "2=\"c d\"", "3=\"e f\" g", "4=\"h i\""]);
}

#[test]
fn invalid_topics_are_located() {
    assert_error(format_topics("1 cats\n2 dogs\n"), &["topics.txt", "id<TAB>text"]);
    assert_error(format_topics("1\tcats\n1\tdogs\n"), &["line 2", "\"1\" occurs twice"]);
    assert_error(format_topics("black cats\t1\n"), &["line 1", "\"black cats\" has a space"]);
    assert_error(format_topics("1\tcats\ndogs\n"), &["line 2"]);
    assert_error(format_topics("\n<top><num>1</top>"), &["line 2", "<title>"]);
    assert_error(format_topics("<top>\n<num"), &["line 2", "invalid markup"]);
}

#[test]
fn judgements_are_read_in_every_common_layout() {
    let expected = Grades::from([("a".into(), 2), ("b".into(), -1)]);
    for content in [
        "#comment\nq1 0 a 2.00\nq1  Q0  b  -1.0E+00\n",
        "q1 0\ta\t2\nq1\t0 b\t-1\n",
        "q1\t0\ta\tL2\r\n\r\nq1\t4.5\tb\t-1\r\nq1\t0\tb\t-1",
        "\"q1\" 0 \"a\" 2\n\"q1\"\t\"b\"\t-1",
        "query-id\tcorpus-id\tscore\nq1\ta\t2\nquery-id\tcorpus-id\tscore\nq1 b -1\n",
        "\"Query Id\",\"Corpus Id\",\"Score\"\nq1,a,2.0\nq1,b,-1\n,,\n",
        "label;docno;query;qid\n2,0;a;some text;q1\n-1;b;some text;q1",
        "query_id doc_id relevance iteration\nq1 a 2 0\nq1 b -1 0",
    ] {
        let judgements = parse_judgements(content).unwrap();
        assert!(judgements.iter().eq([("q1", &expected)]), "{content}");
    }
    for (line, id) in [
        ("q\tNew York\t1", "New York"),
        ("q 0 a,b,c 1", "a,b,c"),
        ("q\ta,b;c\t1", "a,b;c"),
        ("q,\"a, \"\"b\"\"\",1", "a, \"b\""),
        ("qid\tdocid\trel\nq\t2001 Odyssey\t1", "2001 Odyssey"),
    ] {
        assert_eq!(parse_judgements(line).unwrap().get("q"), Some(&Grades::from([(id.into(), 1)])));
    }
}

#[test]
fn invalid_judgements_are_located() {
    assert_error(parse_judgements("q 0 a 1\nq 0 b high\n"), &["qrels, line 2", "whole number"]);
    assert_error(parse_judgements("q 0 a 0.5\n"), &["line 1"]);
    assert_error(parse_judgements("q Q0 a 1 0.5 run\n"), &["line 1"]);
    assert_error(parse_judgements("q 0 a 1\nq 0 a 2\n"), &["line 2", "two different grades"]);
    assert_error(parse_judgements(""), &["expected a judgement"]);
}

#[test]
fn query_ids_match_by_number_where_that_is_unambiguous() {
    let queries = ["MB001", "051", "7", "a2", "b2", "test9", "x"];
    let matches = match_query_ids(&["1", "51", "007", "2", "train9", "x", "a2"], &queries);
    assert_eq!(matches, [Some(0), Some(1), Some(2), None, None, Some(6), Some(3)]);
    assert_eq!(match_query_ids(&["1", "01"], &["01"]), [None, Some(0)]);
}

#[test]
fn runs_round_trip_with_exact_scores() {
    let mut lines = Vec::new();
    write_run_line(&mut lines, "q1", "é", 1, 1.0 / 3.0, "tag").unwrap();
    for id in ["a b", "a\tb", "a\n", "a\u{a0}b", "\u{1b}[0m"] {
        assert_error(write_run_line(&mut lines, "q1", id, 2, 0.1, "tag"), &[&format!("{id:?}")]);
        assert_error(write_run_line(&mut lines, id, "a", 2, 0.1, "tag"), &["TREC run"]);
    }
    let lines = String::from_utf8(lines).unwrap();
    assert_eq!(lines, "q1 Q0 é 1 0.33333334 tag\n");

    let run =
        Run::parse(&(lines + r#"{"query_id": "q1", "id": "a b", "score": 2}"#), "run").unwrap();
    assert_eq!(run.get_hits("q1"), [("a b".into(), 2.0), ("é".into(), 0.33333334)]);
    assert_error(Run::parse("q Q0 a 1 1 t\nq Q0 a 2 0 t", "run"), &["\"a\" twice"]);
    for line in ["q 0 a 1", "q Q0 a 1 NaN t", "q Q0 Apollo 13 1 0.5 t"] {
        assert_error(Run::parse(line, "run"), &["run, line 1"]);
    }
}
