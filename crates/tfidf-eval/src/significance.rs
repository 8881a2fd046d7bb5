//! Statistical significance of the difference between two systems.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The two-sided p-value of Student's paired t-test on two systems' values for the same queries.
///
/// It is `None` for fewer than two queries, and 1 if the systems agree on every query.
pub fn compute_paired_p_value(baseline: &[f64], candidate: &[f64]) -> Option<f64> {
    let differences = Vec::from_iter(baseline.iter().zip(candidate).map(|(a, b)| b - a));
    let count = differences.len() as f64;
    let distribution = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let mean = differences.iter().sum::<f64>() / count;
    let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>()
        / (count - 1.0);
    if variance == 0.0 {
        return Some(if mean == 0.0 { 1.0 } else { 0.0 });
    }
    let statistic = mean.abs() / (variance / count).sqrt();
    statistic.is_finite().then(|| 2.0 * distribution.sf(statistic))
}
