//! Topics, judgements and runs either parse or give an error, and every measure is a fraction.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_eval::{Fusion, JudgedRanking, Judgements, Measure, Run, match_query_ids, parse_topics};

fuzz_target!(|text: &str| {
    let (first, second) = text.split_once('\0').unwrap_or((text, text));
    if let Ok(topics) = parse_topics(first, "topics") {
        let ids = Vec::from_iter(topics.iter().map(|topic| &*topic.id));
        assert!(match_query_ids(&ids, &ids).into_iter().eq((0..ids.len()).map(Some)));
    }
    if let Ok(measure) = first.parse::<Measure>() {
        assert_eq!(measure.to_string().parse::<Measure>().unwrap(), measure);
    }
    let _ = first.parse::<Fusion>();
    if let (Ok(judgements), Ok(run)) =
        (Judgements::parse(first, "qrels"), Run::parse(second, "run"))
    {
        for (query, grades) in judgements.iter() {
            let hits = run.get_hits(query).iter().map(|(id, score)| (id, *score as f32));
            let ranking = JudgedRanking::new(&Vec::from_iter(hits), grades);
            for measure in Measure::DEFAULTS {
                assert!((0.0..1.000_001).contains(&measure.compute_value(&ranking)), "{measure}");
            }
        }
    }
});
