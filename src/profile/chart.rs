//! The sweep as an SVG: throughput and latency against batch size.

use plotters::prelude::*;

use super::Profile;

const COLORS: [RGBColor; 3] = [RGBColor(0, 90, 181), RGBColor(230, 130, 0), RGBColor(200, 40, 60)];

impl Profile {
    /// Two panels, side by side.
    pub fn chart(&self) -> Result<String, Box<dyn std::error::Error + Send + Sync>> {
        let mut svg = String::new();
        let page = SVGBackend::with_string(&mut svg, (960, 400)).into_drawing_area();
        page.fill(&WHITE)?;
        let (left, right) =
            page.titled(&self.backend.to_string(), ("sans-serif", 20))?.split_horizontally(480);
        let curve = |height: &dyn Fn(&super::SweepPoint) -> f64| -> Vec<(f64, f64)> {
            self.sweep.iter().map(|point| (point.batch as f64, height(point))).collect()
        };
        let throughput = vec![("", curve(&|point| point.per_second))];
        let latency = ["p50", "p90", "p99"].into_iter().enumerate();
        let latency = latency
            .map(|(index, name)| (name, curve(&|point| point.latency[index] * 1e6)))
            .collect();

        for (area, title, curves) in [
            (left, "evaluations a second", throughput),
            (right, "a lone batch, microseconds", latency),
        ] {
            let points = || curves.iter().flat_map(|curve| &curve.1);
            let widest = points().map(|point| point.0).fold(2.0, f64::max);
            let (low, high) = points().fold((f64::MAX, 1.0_f64), |(low, high), point| {
                (low.min(point.1), high.max(point.1))
            });
            let mut chart = ChartBuilder::on(&area)
                .margin(14)
                .x_label_area_size(42)
                .y_label_area_size(80)
                .build_cartesian_2d(
                    (0.9..widest * 1.1).log_scale().base(2.0),
                    (low.min(high) / 3.0..high * 3.0).log_scale(),
                )?;
            let whole = |value: &f64| format!("{value:.0}");
            chart
                .configure_mesh()
                .light_line_style(BLACK.mix(0.04))
                .label_style(("sans-serif", 14))
                .x_desc("batch")
                .y_desc(title)
                .x_label_formatter(&whole)
                .y_label_formatter(&whole)
                .draw()?;
            for ((name, points), color) in curves.iter().zip(COLORS) {
                let line =
                    LineSeries::new(points.iter().copied(), color.stroke_width(2)).point_size(2);
                let swatch =
                    move |(x, y)| PathElement::new([(x, y), (x + 18, y)], color.stroke_width(2));
                chart.draw_series(line)?.label(*name).legend(swatch);
            }
            if curves.len() > 1 {
                chart
                    .configure_series_labels()
                    .position(SeriesLabelPosition::UpperLeft)
                    .label_font(("sans-serif", 14))
                    .draw()?;
            }
        }
        page.present()?;
        drop(page);
        Ok(svg)
    }
}
