//! Checks transforms, gathers and scatters.

use super::Workload;
use super::pieces::Place;
use crate::check::elementwise::result;
use crate::pattern::mix;
use anyhow::Result;
use prim_jobs::job::elementwise::Form;

impl Workload {
    pub(super) fn verify_elementwise(&self, form: Form) -> Result<()> {
        let (sources, scalar, len) = (&self.sources, self.scalar(), self.len());
        let mask = self.job.output_type(scalar).mask();
        let result = |at| result(form, scalar, |column, at| sources[column].item(at), at, len);
        if let Form::Scatter(_) = form {
            let hash = |place: usize, item: u64| mix(item ^ mix(place as u64));
            return self.judge_places(|Place { index, items: [found, _], .. }| {
                let (place, item) = result(index);
                Some(hash(index, found).wrapping_sub(hash(place, item)))
            });
        }
        self.expect(0, |at, found| found == result(at).1 & mask)
    }
}
