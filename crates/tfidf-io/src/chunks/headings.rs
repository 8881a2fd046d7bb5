//! The headings of Markdown, and the underlined headings of reStructuredText and plain text.

use std::ops::Range;

/// The byte range of each heading, with its `#` marks or its underline.
pub(super) fn find_markdown_headings(text: &str) -> Vec<Range<usize>> {
    let (mut headings, mut open_fence, mut start) = (Vec::new(), None, 0);
    // The start of the previous line, if it is the only line of its paragraph so far.
    let (mut title_start, mut follows_blank) = (None, true);
    for line in text.split_inclusive('\n') {
        let content = line.trim_end();
        let fence =
            ["```", "~~~"].into_iter().find(|fence| content.trim_start().starts_with(fence));
        let mut is_blank = content.is_empty();
        if open_fence.is_some() {
            open_fence = open_fence.filter(|_| fence != open_fence);
        } else if let Some(title_start) = title_start.filter(|_| is_underline(content)) {
            headings.push(title_start..start + content.len());
            is_blank = true;
        } else if fence.is_some() {
            open_fence = fence;
        } else if is_marked_heading(content) {
            headings.push(start..start + content.len());
            is_blank = true;
        }
        let may_be_title = follows_blank && !is_blank && fence.is_none() && open_fence.is_none();
        (title_start, follows_blank) = (may_be_title.then_some(start), is_blank);
        start += line.len();
    }
    headings
}

fn is_marked_heading(line: &str) -> bool {
    let title = line.trim_start_matches('#');
    (1..=6).contains(&(line.len() - title.len())) && title.starts_with([' ', '\t'])
}

fn is_underline(line: &str) -> bool {
    line.len() >= 3 && b"=-".iter().any(|&mark| line.bytes().all(|byte| byte == mark))
}

/// A heading without its markup, truncated because every chunk of its section stores it.
pub(super) fn get_title(heading: &str) -> &str {
    const MAX_CHARS: usize = 256;
    let end = heading.char_indices().nth(MAX_CHARS).map_or(heading.len(), |(offset, _)| offset);
    let line = heading[..end].lines().next().unwrap_or_default();
    if !is_marked_heading(line) {
        return line.trim();
    }
    let title = line.trim_start_matches('#');
    // Closing marks follow a space, unlike the sign in "C#".
    Some(title.trim_end_matches('#')).filter(|open| open.ends_with(' ')).unwrap_or(title).trim()
}
