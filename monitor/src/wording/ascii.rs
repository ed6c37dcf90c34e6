//! Stand-ins for terminals without UTF-8.

/// The nearest ASCII to a character that this program draws with.
pub fn ascii_for(letter: char) -> char {
    match letter {
        ' '..='~' | '\n' => letter,
        'µ' => 'u',
        '≈' | '…' => '~',
        '–' | '─' | '−' => '-',
        '×' | '✗' => 'x',
        '÷' => '/',
        '✓' => 'y',
        '→' | '≥' | '›' | '▶' => '>',
        '←' | '‹' => '<',
        '↑' | '▲' => '^',
        '↓' | '▼' => 'v',
        '│' | '┊' | '┤' => '|',
        '╭' | '╮' | '╰' | '╯' | '└' | '±' => '+',
        '·' | '░' => '.',
        '▒' => ':',
        '═' => '=',
        '▓' | '●' | '■' | '◆' => '*',
        '▁' | '▂' | '▃' => '_',
        '▀'..='▟' => '#',
        _ => '?',
    }
}
