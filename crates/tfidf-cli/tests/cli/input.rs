//! Input flags and bad input. `tfidf-io` tests each format in depth.

mod sync;

use super::*;

#[test]
fn every_form_of_a_corpus_scores_as_the_clean_one() {
    let directory = TestDirectory::new();
    let utf16: Vec<u8> =
        "\u{feff}7\tcafé cat\r\n\r\n8\tcat".encode_utf16().flat_map(u16::to_le_bytes).collect();
    directory.save("clean.tsv", "7\tcafé cat\n8\tcat\n");
    directory.save("utf16.tsv", utf16);
    directory.save("excel.csv", b"Pets;\n;\nID;Text\n7;\"caf\xe9\ncat\"\n8;cat");
    directory.save(
        "a.json",
        r#"[{"id": 7, "title": null, "text": ["café", "cat"]}, {"id": 8, "text": "cat"}]"#,
    );
    directory.save("export", "key,body\n7,café cat\n8,cat\n");
    let clean = directory.hits("rank cafe+cat clean.tsv");
    assert_eq!(clean[0], ("7".into(), 1.0));
    for input in [
        "utf16.tsv",
        "excel.csv --encoding windows-1252",
        "a.json",
        "export --format csv --id-field key --text-field body",
    ] {
        assert_eq!(directory.hits(&format!("rank cafe+cat {input}")), clean);
    }
}

#[cfg(unix)]
#[test]
fn standard_input_and_gzip_members_are_read() {
    let directory = TestDirectory::with_sample();
    let script = "tfidf build piped - < data/sample.jsonl && \
        (head -n 9 data/sample.jsonl | gzip; tail -n +10 data/sample.jsonl | gzip) > s.jsonl.gz";
    assert!(directory.shell(script).status.success());
    assert_eq!(directory.hits("search piped moon"), directory.hits("search i moon"));
    assert_eq!(directory.hits("rank moon s.jsonl.gz"), directory.hits("search i moon"));
}

#[test]
fn a_weight_multiplies_a_fields_counts() {
    let directory = TestDirectory::new();
    directory.save("a.csv", "id,title,text\na,cat,cat dog\n");
    directory.run_successfully("build i a.csv --text-field title^3 --text-field text");
    assert_eq!(directory.json("explain i cat a")[0]["count"], 4);
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let directory = TestDirectory::with_index(["cat"]);
    let before = directory.files("i");
    let long_id = format!("{{\"id\": \"{}\"}}", "x".repeat(4097));
    for (record, phrases) in [
        (&b"{\"id\": \"b\", \"text\": "[..], ["bad.jsonl, line 2", "bad JSON"]),
        (b"{\"id\": \"b\", \"text\": \"caf\xe9\"}", ["bad.jsonl, line 2", "--encoding"]),
        (b"{\"id\": \"twice\"}", ["\"twice\"", "unique"]),
        (long_id.as_bytes(), ["bad.jsonl, line 2", "4096"]),
    ] {
        directory.save("bad.jsonl", [b"{\"id\": \"twice\", \"text\": \"dog\"}\n", record].concat());
        for command in ["add i", "build i --overwrite", "build new", "rank cat"] {
            directory.assert_failure(&format!("{command} bad.jsonl"), &phrases);
        }
        assert_eq!(directory.files("i"), before);
        assert!(!directory.path("new").exists());
    }
    directory.assert_failure("build new data/cats.tsv data/cats.tsv", &["\"d", "unique"]);
    directory.assert_failure("build new missing.csv", &["missing.csv"]);
}

#[test]
fn a_misspelt_field_is_an_error() {
    let directory = TestDirectory::with_sample();
    directory.assert_failure(
        "build new data/sample.jsonl --text-field body",
        &["body", "\"title\", \"topic\""],
    );
    directory.assert_failure(
        "build new data/sample.jsonl --text-field text --text-field titel",
        &["titel"],
    );
    directory.assert_failure("build new data/sample.jsonl --filter-field topik", &["topik"]);
    directory.assert_failure(
        "search i moon --filter topik=space",
        &["topik", "topic", "--filter-field"],
    );
}

#[test]
fn add_refuses_numbered_documents() {
    let directory = TestDirectory::new();
    directory.save("a.txt", "cat\ndog\n");
    assert!(directory.run("build i a.txt --format lines", 0).1.contains("numbered from 1"));
    assert_eq!(directory.ids("search i dog"), ["2"]);
    directory.assert_failure("add i a.txt --format lines", &["a.txt", "no ids"]);
}

#[test]
fn a_run_cannot_contain_an_id_with_a_space() {
    let directory = TestDirectory::new();
    directory.save("a.tsv", "New York\tcity\n");
    directory.save("q.tsv", "q\tcity\n");
    directory.run_successfully("build i a.tsv");
    directory.assert_failure("batch i q.tsv", &["\"New York\"", "--json"]);
    assert_eq!(directory.ids("batch i q.tsv"), ["New York"]);
}

#[test]
fn a_directory_skips_binary_and_hidden_files_and_its_own_index() {
    let directory = TestDirectory::new();
    directory.save("notes/a.md", "cat");
    directory.save("notes/b.png", b"\x89PNG\0");
    directory.save("notes/.a.md.swp", "cat");
    for _ in 0..2 {
        let summary = directory.run("build notes/index notes --overwrite", 0).1;
        assert!(summary.contains("skipped 1 binary file and 1 hidden file"), "{summary}");
        assert_eq!(
            directory.ids("search notes/index cat"),
            [Path::new("notes").join("a.md").display().to_string()]
        );
    }
}

#[test]
fn add_applies_the_stored_mapping_and_info_shows_it() {
    let directory = TestDirectory::new();
    directory.save("a.csv", "sku,title,body\na,cat,dog\n");
    directory.save("b.csv", "sku,title,body\nb,cow,cow hen\n");
    directory.save("c.csv", "id,name\nc,fox\n");
    directory.run_successfully(
        "build i a.csv --id-field sku --text-field title^3 --text-field body --label v1",
    );
    directory.run_successfully("add i b.csv");
    assert_eq!(directory.json("explain i cow b")[0]["count"], 4);
    directory.run_successfully("add i c.csv --id-field id --text-field name");
    assert_eq!(directory.ids("search i fox"), ["c"]);
    let info = &directory.json("info i")[0];
    assert_eq!(
        json!([info["id_field"], info["text_fields"], info["label"]]),
        json!(["sku", ["title^3", "body"], "v1"])
    );
}

#[test]
fn numbers_and_dates_are_read_or_name_the_flag() {
    let directory = TestDirectory::new();
    let build = "build i a.csv --overwrite --number-field price --date-field day";
    let get_fields = |id: &str| directory.json(&format!("get i {id}"))[0]["fields"].clone();
    let expected = json!({"price": [1299], "day": ["2020-12-31T00:00:00Z"]});
    for (price, day, flags) in [
        ("1299.0", "2020-12-31", ""),
        ("$1,299.00", "2020-12-31T01:00:00+01:00", ""),
        ("1299,0", "2020-12-31", " --decimal-separator ,"),
        ("1.299", "2020-12-31", " --decimal-separator ,"),
        ("1299", "31.12.2020", " --date-format %d.%m.%Y"),
    ] {
        directory.save("a.csv", format!("id;text;price;day\nempty;x;;N/A\na;x;{price};{day}\n"));
        if let Some(flag) = flags.split(' ').nth(1) {
            let field = if flag == "--date-format" { "\"day\"" } else { "\"price\"" };
            for command in [build, "add i a.csv"] {
                directory.run_successfully(
                    "build i - --overwrite --allow-empty --number-field price --date-field day",
                );
                directory.assert_failure(command, &["a.csv, line 3", field, flag]);
            }
            directory.run_successfully(&format!("add i a.csv{flags}"));
            assert_eq!(get_fields("a"), expected);
        }
        directory.run_successfully(&format!("{build}{flags}"));
        directory.run_successfully("add i a.csv");
        assert_eq!([get_fields("a"), get_fields("empty")], [expected.clone(), json!({})]);
    }
}

#[test]
fn delete_filter_deletes_the_documents_that_pass() {
    let directory = TestDirectory::new();
    directory.save(
        "a.csv",
        "id,text,kind,year\na,x,old,1990\nb,,old,1980\nc,x,old,2020\nd,x,new,1990\n",
    );
    directory.run_successfully("build i a.csv --filter-field kind --number-field year");
    directory.assert_failure("delete i --filter knid=old", &["knid"]);
    assert_eq!(directory.json("delete i --filter kind=old --filter year<2000")[0]["deleted"], 2);
    assert_eq!(directory.ids("search i x"), ["c", "d"]);
}

#[test]
fn term_weights_give_exact_dot_products_after_quantization() {
    let directory = TestDirectory::new();
    let build = "build i a.jsonl --overwrite --terms-field vector --analyzer whitespace --weighting sklearn:idf=none,norm=none";
    directory
        .save("a.jsonl", r#"{"id": "a", "vector": {"ing": 1.256, "run": 2.0, "rare": 0.001}}"#);
    assert!(directory.run(build, 0).1.contains("multiplied by 100"));
    assert_eq!(directory.hits("search i ing+run+run+rare"), [("a".into(), 126.0 + 2.0 * 200.0)]);

    directory.save("a.jsonl", r#"{"id": "a", "vector": {"ing": 1.256, "run": 2}}"#);
    directory.assert_failure(build, &["line 1", "--terms-scale"]);
    directory.run_successfully(&format!("{build} --terms-scale 10"));
    assert_eq!(directory.hits("search i ing+run"), [("a".into(), 33.0)]);

    directory.save("a.jsonl", r#"{"id": "a", "vector": {"run": -1}}"#);
    directory.assert_failure(build, &["line 1", "\"run\"", "non-negative"]);
}

#[test]
fn a_dump_or_a_ciff_export_rebuilds_the_same_scores() {
    let directory = TestDirectory::new();
    let fields = "--text-field title^3 --text-field text --filter-field topic";
    for (flags, rebuild_flags) in [(fields, fields), ("--no-store", "--terms-field terms")] {
        directory.run_successfully(&format!("build i data/sample.jsonl --overwrite {flags}"));
        directory.run_successfully("delete i tides");
        directory.save("dump.jsonl", directory.run_successfully("dump i"));
        directory.run_successfully("export i a.ciff --format ciff");
        let expected = directory.run_successfully("batch i data/queries.tsv");
        for input in ["a.ciff".into(), format!("dump.jsonl {rebuild_flags}")] {
            directory.run_successfully(&format!("build copy {input} --overwrite"));
            assert_eq!(directory.run_successfully("batch copy data/queries.tsv"), expected);
        }
        assert_eq!(directory.json("dump copy"), directory.json("dump i"));
    }
}
