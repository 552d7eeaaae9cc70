//! A profile as text.

use std::fmt;

use super::Profile;
use crate::net::SpanKind;

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "One batch of {}", self.batch)?;
        if self.backend.backend == "cpu" {
            write!(f, ", on one core")?;
        }
        if let Some(peak) = self.peak_operations {
            write!(f, "; the peak is {:.2} TOP/s", peak / 1e12)?;
        }
        writeln!(
            f,
            "\n{:26} {:>10} {:>9} {:>8} {:>10} {:>8} {:>10}",
            "step", "time us", "TOP/s", "of peak", "registers", "shared", "occupancy"
        )?;
        for span in &self.spans {
            let indent = if span.kind == SpanKind::FusedLayer { "  " } else { "" };
            let rate =
                Some(span.operations / span.seconds).filter(|&rate| rate > 0.0 && rate.is_finite());
            let share = rate
                .zip(self.peak_operations)
                .map(|(rate, peak)| format!("{:.0}%", 100.0 * rate / peak));
            let rate = rate.map(|rate| format!("{:.2}", rate / 1e12)).unwrap_or_default();
            let name = format!("{indent}{}", span.name);
            let mut line = format!(
                "{name:26} {:10.1} {rate:>9} {:>8}",
                span.seconds * 1e6,
                share.unwrap_or_default()
            );
            if let Some(used) = span.resources {
                line += &format!(
                    " {:10} {:8} {:9.0}%",
                    used.registers,
                    used.shared_bytes,
                    100.0 * used.occupancy
                );
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        writeln!(f, "{:26} {:10.1}", "launch gaps and host", self.launch_gaps * 1e6)?;

        write!(
            f,
            "\n{:>6} {:>14} {:>11} {:>11} {:>11} {:>14} {:>8}",
            "batch", "evaluations/s", "p50 us", "p90 us", "p99 us", "queue wait us", "samples"
        )?;
        for point in &self.sweep {
            let ([median, high, highest], wait) =
                (point.latency.map(|seconds| seconds * 1e6), point.queue_wait * 1e6);
            write!(
                f,
                "\n{:6} {:14.0} {median:11.1} {high:11.1} {highest:11.1}",
                point.batch, point.per_second
            )?;
            write!(f, " {wait:14.1} {:8}", point.samples)?;
        }
        Ok(())
    }
}
