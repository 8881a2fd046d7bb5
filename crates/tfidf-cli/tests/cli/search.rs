//! The flags of `search`, `rank`, `suggest` and `explain`.

use super::*;

/// A directory with an index `i` of four products.
fn create_shop() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.save(
        "shop.csv",
        "id,title,text,brand,price\n\
         a,red sofa,a soft seat,acme,399.0\n\
         b,lamp,red light for a sofa,acme,25\n\
         c,red couch,leather,zeta,1200.5\n\
         d,rug,wool,zeta,\n",
    );
    directory.run_successfully("build i shop.csv --filter-field brand --number-field price");
    directory
}

#[test]
fn each_flag_reaches_the_search() {
    let directory = create_shop();
    directory.save("synonyms.txt", "# furniture\nsofa, couch\n");
    for (arguments, expected) in [
        ("\"red+sofa\" --syntax", "a"),
        ("title:sofa --syntax", "a"),
        ("leat --prefix", "c"),
        ("laether --typos", "c"),
        ("couch --synonyms synonyms.txt --sort price", "bac"),
        ("red --filter price>=399 --filter brand!=zeta", "a"),
        ("* --syntax --sort price:desc", "cabd"),
        ("* --syntax --sort price --collapse brand", "bc"),
        ("leather --relevant a --filter brand=acme --sort price", "ba"),
    ] {
        assert_eq!(
            directory.ids(&format!("search i {arguments}")).concat(),
            expected,
            "{arguments}"
        );
    }
    directory.run_successfully("build boosted shop.csv --text-field title^4 --text-field text");
    assert_eq!(
        directory.hits("search i red+sofa --boost title=4"),
        directory.hits("search boosted red+sofa")
    );
}

#[test]
fn facets_follow_the_hits_and_numbers_stay_numbers() {
    let rows = create_shop()
        .json("search i red -k 1 --sort price --facet brand --facet price --facet-size 1");
    assert_eq!(rows[0]["fields"], json!({"price": [25]}));
    let expected = [
        json!({"facet": "brand", "value": "acme", "count": 2}),
        json!({"facet": "price", "min": 25, "max": 1200.5}),
        json!({"facet": "price", "value": 25, "count": 1}),
    ];
    assert_eq!(rows[1..], expected);
}

#[test]
fn rank_declares_the_keyword_fields_that_it_needs() {
    let directory = create_shop();
    assert_eq!(
        directory.ids("rank red shop.csv --collapse brand --number-field price --sort price"),
        ["b", "c"]
    );
    directory
        .assert_failure("rank red shop.csv --filter price>100", &["\"price\"", "--number-field"]);
}

#[test]
fn suggest_and_explain_show_the_words_of_an_expansion() {
    let directory = create_shop();
    assert_eq!(
        directory.json("suggest i laether+so -k 1"),
        [json!({"text": "leather sofa", "count": 2})]
    );
    assert!(
        directory.run_successfully("explain i leat c --prefix").contains("leather  (prefix: leat)")
    );
}

#[test]
fn an_error_names_its_remedy() {
    let directory = create_shop();
    directory.run_successfully("build small shop.csv --no-positions");
    directory.assert_failure("search small \"red+sofa\" --syntax", &["positions", "tfidf dump"]);
    directory.assert_failure("search i red+(sofa --syntax", &["column 5"]);
    directory.assert_failure("search i red --sort colour", &["\"colour\"", "--filter-field"]);
}

#[test]
fn a_filter_value_that_no_document_has_gets_a_note() {
    let directory = create_shop();
    let get_notes = |arguments| directory.run(&format!("search i {arguments}"), 0).1;
    assert_eq!(get_notes("red --filter brand=amce").trim(), "note: no document has brand=amce");
    assert_eq!(get_notes("wool --filter brand=acme"), "");
}

#[test]
fn help_lists_every_command_under_its_job() {
    let help = TestDirectory::new().run_successfully("--help");
    let offsets = [
        "Search:",
        "  suggest ",
        "Build and change an index:",
        "  build ",
        "Evaluate:",
        "  eval ",
        "--json",
    ]
    .map(|text| help.find(text).unwrap());
    assert!(offsets.is_sorted(), "{help}");
}
