//! The forward operations that have no short form, or more than one result.

use dnn_host::schema::Attributes;
use dnn_host::{Node, Padding, Uid};

use super::{Known, indices, mean};

impl Known<'_> {
    /// An element of one of a node's results.
    pub(super) fn result(&self, node: &Node, result: Uid, at: &[usize]) -> f64 {
        let (get, dims) = (|uid| self.get(uid, at), |uid: Uid| &self.graph[uid].dims);
        let (is, last) = (|uid: Option<Uid>| uid == Some(result), at.len() - 1);
        let moments = |group: Vec<f64>, centred: bool| {
            let centre = if centred { mean(group.iter().copied()) } else { 0.0 };
            (centre, mean(group.iter().map(|x| (x - centre).powi(2))))
        };
        match node.attributes() {
            Attributes::Sdpa(op) => self.attention(op, result, at),
            Attributes::Layernorm(op) => {
                let (centre, variance) =
                    moments(self.group(op.x, at, |axis| axis + op.axes > last), true);
                match (variance + get(op.epsilon)).powf(-0.5) {
                    _ if is(op.mean) => centre,
                    gain if is(op.inv_variance) => gain,
                    gain => (get(op.x) - centre) * gain * get(op.scale) + get(op.bias),
                }
            }
            Attributes::RmsNorm(op) => {
                let axes = dims(op.scale).iter().skip_while(|&&dim| dim == 1).count();
                let (_, square) = moments(self.group(op.x, at, |axis| axis + axes > last), false);
                match (square + get(op.epsilon)).powf(-0.5) {
                    gain if is(op.inv_rms) => gain,
                    gain => get(op.x) * gain * get(op.scale) + op.bias.map_or(0.0, get),
                }
            }
            Attributes::BatchnormTraining(op) => {
                let group = self.group(op.x, at, |axis| axis != 1);
                let (count, (centre, variance)) = (group.len() as f64, moments(group, true));
                let of_channel = |uid| self.of_channel(uid, at);
                let running = |previous: Option<Uid>, own: f64| {
                    let momentum = op.momentum.map_or(f64::NAN, get);
                    (1.0 - momentum) * previous.map_or(f64::NAN, of_channel) + momentum * own
                };
                match (variance + get(op.epsilon)).powf(-0.5) {
                    _ if is(op.mean) => centre,
                    _ if is(op.next_running_mean) => running(op.prev_running_mean, centre),
                    _ if is(op.next_running_variance) => {
                        running(op.prev_running_variance, variance * count / (count - 1.0))
                    }
                    gain if is(op.inv_variance) => gain,
                    gain => {
                        (get(op.x) - centre) * gain * of_channel(op.scale) + of_channel(op.bias)
                    }
                }
            }
            Attributes::Pooling(op) if op.index.is_some() => {
                let (window, mut best) = (op.movement(), None);
                for source in
                    indices(&op.window).map(|tap| self.source(op.x, at[1], at, &tap, &window))
                {
                    let value = match &source {
                        None if op.padding == Padding::NegativeInfinity => continue,
                        source => source.as_ref().map_or(0.0, |source| self.get(op.x, source)),
                    };
                    let axes =
                        source.iter().flat_map(|source| source.iter().zip(dims(op.x)).skip(2));
                    let index = axes.fold(0, |flat, (at, dim)| flat * dim + at) as f64;
                    if best.is_none_or(|(greatest, _)| value > greatest) {
                        best = Some((value, if source.is_some() { index } else { -1.0 }));
                    }
                }
                best.map_or(f64::NAN, |(value, index)| if is(op.index) { index } else { value })
            }
            Attributes::Softmax(op) => {
                let total: f64 =
                    self.group(op.x, at, |axis| axis == last).iter().map(|x| x.exp()).sum();
                match is(op.stats) {
                    true if op.stats_use_log2 => total.log2(),
                    true => total.ln(),
                    false => get(op.x).exp() / total.max(f64::MIN_POSITIVE),
                }
            }
            Attributes::Rope(op) => {
                let len = dims(op.freqs)[dims(op.freqs).len() - 1];
                let start = op.start.unwrap_or(dims(op.x)[last] - len);
                let with = |uid, feature| self.get(uid, &[&at[..last], &[feature]].concat());
                let turned = at[last].checked_sub(start).filter(|&own| own < len).map(|own| {
                    let (sin, cos) = with(op.freqs, own).sin_cos();
                    let partner = with(op.x, start + (own + len / 2) % len);
                    get(op.x) * cos + if own < len / 2 { -partner } else { partner } * sin
                });
                turned.unwrap_or(get(op.x)) * f64::from(op.output_scale)
            }
            Attributes::Gather(op) => {
                let axis = op.axis.rem_euclid(dims(op.x).len() as i64) as usize;
                let (place, rest) = at[axis..].split_at(dims(op.indices).len());
                self.get(
                    op.x,
                    &[&at[..axis], &[self.get(op.indices, place) as usize], rest].concat(),
                )
            }
            Attributes::Reshape(op) => {
                self.values[&op.x]
                    [at.iter().zip(dims(op.y)).fold(0, |flat, (at, dim)| flat * dim + at)]
            }
            Attributes::Transpose(op) => {
                let mut source = at.to_vec();
                op.order.iter().zip(at).for_each(|(&axis, &at)| source[axis] = at);
                self.get(op.x, &source)
            }
            Attributes::Slice(op) => {
                let mut source = at.to_vec();
                source[op.axis] = op.start + at[op.axis] * op.step;
                self.get(op.x, &source)
            }
            _ => self.element(&node.op, at, dims(result)),
        }
    }
}
