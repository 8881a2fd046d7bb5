//! A weighting that parses prints as one that parses the same, and gives finite impacts.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tfidf_weight::{CollectionStatistics, Weighting};

fuzz_target!(|text: &str| {
    let Ok(weighting) = text.parse::<Weighting>() else { return };
    assert_eq!(weighting.to_string().parse(), Ok(weighting));
    let totals = CollectionStatistics {
        document_count: 3,
        total_length: 1 << 33,
        pivot_sum: CollectionStatistics::pivot_units(9.0),
    };
    for count in [1, u32::MAX] {
        let impact =
            weighting.impact_function().impact(count, weighting.factor(2.0, count.into(), &totals));
        assert!(impact.is_finite() && impact > 0.0, "{impact}");
    }
});
