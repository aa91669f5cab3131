//! One linear head, by mini-batch descent on a logistic loss weighted by each row's net benefit.

use crate::{
    Error, Plan, Row,
    folds::{Training, Validation},
};

/// A column that varies less than this share of its mean is constant but for rounding.
const SMALLEST_VARIATION: f64 = 1e-9;
/// Weights start near 0, where the loss is steepest.
const INITIAL_DEVIATION: f64 = 0.01;

/// The random stream is part of the method, since heads must be reproducible.
struct SplitMix64(u64);

impl SplitMix64 {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ z >> 31
    }

    fn unit(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        libm::sqrt(-2.0 * libm::log(1.0 - self.unit()))
            * libm::cos(std::f64::consts::TAU * self.unit())
    }
}

/// Which features a head reads, and how each is centred and scaled.
pub(crate) struct Inputs {
    pub(crate) columns: Vec<usize>,
    pub(crate) centres: Vec<f64>,
    pub(crate) scales: Vec<f64>,
}

impl Inputs {
    pub(crate) fn new(columns: &[usize], training: &Training<'_>, standardise: bool) -> Self {
        let moments = |&column: &usize| {
            let mean = |of: &dyn Fn(f64) -> f64| {
                training
                    .0
                    .iter()
                    .map(|row| of(row.features[column]))
                    .sum::<f64>()
                    / training.0.len() as f64
            };
            let centre = mean(&|x| x);
            let deviation = mean(&|x| (x - centre) * (x - centre)).sqrt();
            // A constant column is the bias, and stays.
            if standardise && deviation > SMALLEST_VARIATION * centre.abs() {
                (centre, deviation)
            } else {
                (0.0, 1.0)
            }
        };
        let (centres, scales) = columns.iter().map(moments).unzip();
        Self {
            columns: columns.to_vec(),
            centres,
            scales,
        }
    }

    pub(crate) fn of<'a>(&'a self, features: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.columns
            .iter()
            .zip(&self.centres)
            .zip(&self.scales)
            .map(|((&column, centre), scale)| (features[column] - centre) / scale)
    }
}

pub(crate) fn dot(inputs: impl IntoIterator<Item = f64>, weights: &[f64]) -> f64 {
    inputs
        .into_iter()
        .zip(weights)
        .fold(0.0, |sum, (x, w)| sum + x * w)
}

pub(crate) struct Trained {
    pub(crate) weights: Vec<f64>,
    pub(crate) epoch: usize,
    pub(crate) validation_loss: f64,
}

struct Examples {
    inputs: Vec<f64>,
    /// The sign is the label, and the size the weight.
    nets: Vec<f64>,
    total_weight: f64,
}

impl Examples {
    fn new(rows: &[&Row], inputs: &Inputs, penalty: f64, plan: &Plan) -> Result<Self, Error> {
        let nets: Vec<f64> = rows.iter().map(|row| row.saved() - penalty).collect();
        if let Some((row, net)) = rows
            .iter()
            .zip(&nets)
            .find(|(_, net)| net.abs() > plan.max_row_weight)
        {
            let id = &row.id;
            let most = plan.max_row_weight;
            return Err(Error::Training(format!(
                "row {id} has a net benefit of {net}, beyond {most}; \
                 rescale the costs or raise max_row_weight"
            )));
        }
        let total_weight = nets.iter().map(|net| net.abs()).sum();
        if total_weight == 0.0 {
            let group = &rows[0].group;
            let len = rows.len();
            return Err(Error::Training(format!(
                "the helper saves exactly {penalty} on every row of group `{group}` \
                 ({len} in all), so there is nothing to learn"
            )));
        }
        Ok(Self {
            inputs: rows
                .iter()
                .flat_map(|row| inputs.of(&row.features))
                .collect(),
            nets,
            total_weight,
        })
    }

    fn loss(&self, weights: &[f64]) -> f64 {
        let mut total = 0.0;
        for (inputs, &net) in self.inputs.chunks_exact(weights.len()).zip(&self.nets) {
            if net != 0.0 {
                let score = dot(inputs.iter().copied(), weights);
                let if_helpful = if net > 0.0 { score } else { 0.0 };
                let log_loss = score.max(0.0) - if_helpful + libm::log1p(libm::exp(-score.abs()));
                total += net.abs() * log_loss;
            }
        }
        total / self.total_weight
    }
}

pub(crate) fn train(
    training: &Training<'_>,
    validation: &Validation<'_>,
    inputs: &Inputs,
    penalty: f64,
    seed: u64,
    plan: &Plan,
) -> Result<Trained, Error> {
    let training = Examples::new(&training.0, inputs, penalty, plan)?;
    let validation = Examples::new(&validation.0, inputs, penalty, plan)?;
    let width = inputs.columns.len();
    let len = training.nets.len();
    let to_mean_one = len as f64 / training.total_weight;
    let mut rng = SplitMix64(seed);
    let mut exact: Vec<f64> = (0..width)
        .map(|_| INITIAL_DEVIATION * rng.normal())
        .collect();
    // Every score uses the weights as they will be stored, in single precision.
    let round = |weight: f64| f64::from(weight as f32);
    let mut rounded: Vec<f64> = exact.iter().copied().map(round).collect();
    let mut order: Vec<usize> = (0..len).collect();
    let mut gradient = vec![0.0; width];
    let mut best = Trained {
        weights: Vec::new(),
        epoch: 0,
        validation_loss: f64::INFINITY,
    };
    for epoch in 1..=plan.epochs {
        for at in (1..len).rev() {
            let other = rng.next() % (at as u64 + 1);
            order.swap(at, other as usize);
        }
        for batch in order.chunks(plan.batch_size) {
            gradient.fill(0.0);
            for &row in batch.iter().filter(|&&row| training.nets[row] != 0.0) {
                let x = &training.inputs[row * width..][..width];
                let net = training.nets[row];
                let p = 1.0 / (1.0 + libm::exp(-dot(x.iter().copied(), &rounded)));
                let error = net.abs() * to_mean_one * (p - f64::from(net > 0.0));
                gradient
                    .iter_mut()
                    .zip(x)
                    .for_each(|(sum, x)| *sum += error * x);
            }
            for ((weight, rounded), sum) in exact.iter_mut().zip(&mut rounded).zip(&gradient) {
                *weight -= plan.learning_rate * (sum / batch.len() as f64 + plan.l2 * *weight);
                *rounded = round(*weight);
            }
        }
        let validation_loss = validation.loss(&rounded);
        if !validation_loss.is_finite() {
            return Err(Error::Training(format!(
                "the loss is not finite at epoch {epoch}; try standardise = true"
            )));
        }
        if validation_loss < best.validation_loss {
            best = Trained {
                weights: rounded.clone(),
                epoch,
                validation_loss,
            };
        }
    }
    Ok(best)
}

#[test]
fn the_target_follows_the_weighted_net_benefit() {
    let bias_for = |savings: &[f64], penalty: f64| {
        let rows: Vec<Row> = savings
            .iter()
            .map(|saved| Row::new("g", vec![1.0], 9.0, 9.0 - saved))
            .collect();
        let training = Training(rows.iter().collect());
        let validation = Validation(rows.iter().collect());
        train(
            &training,
            &validation,
            &Inputs::new(&[0], &training, false),
            penalty,
            1,
            &Plan::default(),
        )
        .unwrap()
        .weights[0]
    };
    assert!(
        bias_for(&[2.0], 1.0) > 1.0 && bias_for(&[2.0], 4.0) < -1.0,
        "the sign changes with the penalty"
    );
    assert!(
        bias_for(&[3.0, -1.0, -1.0, -1.0], 0.0).abs() < 0.01,
        "one large gain ties with three small losses"
    );
    assert!(bias_for(&[9.0, -1.0, -1.0, -1.0], 0.0) > 0.5);
}
