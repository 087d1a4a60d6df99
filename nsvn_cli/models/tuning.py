"""Every constant that was tuned on data. None is the paper's, and Table 1 uses none of them.

n is the number of training rows, and d the number of columns.
"""

# Adam
BATCH = 256
STAGE_STEPS, STAGE_ROWS = 12, 15_000  # × √n, with n capped: the stages only have to rank the sizes
FINAL_STEPS, FINAL_ROWS = 24, 1_000_000  # the same, for the chosen size
THREADED_WEIGHTS = 30_000  # from which a step gains from threads
RATE = 0.03  # the learning rate of a parameter that declares none
BIAS_RATE, REGRESSION_BIAS_RATE = 0.1, 0.03
ALPHA_RATE = 3  # × the bias's
FROZEN_SHARE = 0.25  # of the steps, before the positive parameters start to move

# Regularisation
WEIGHT_DECAY = 0.005  # ÷ n
NOISE_FACTOR = 2  # in regression, × the unexplained share of the variance, on every penalty
JITTER, JITTER_ROWS, JITTER_DECAY = 0.65, 300, 0.35  # × the rows' spacing × (300/n)^0.35
MLP_PRIOR = 1  # ÷ n

# The scaling and the projection
HEAVY_KURTOSIS = 8  # above this a column is passed through asinh; a normal column has 3
START_VARIANCE = 0.5  # of the projected rows, over all dimensions
PROJECTION_RATE, PROJECTION_PRIOR = 0.05, 600  # ÷ d; × d/n
GAIN_RATE, GAIN_PRIOR = 0.02, 3  # the prior ÷ n
CENTRE_RATE = 0.1  # ÷ √dimensions
MOST_PROJECTION_WEIGHTS = 50_000  # wider inputs get fewer dimensions
WILD = 30  # a value this many spreads beyond the bulk of a column is brought back to it

# Choosing m
FEWEST_ROWS = 30  # below this, held-out rows would say nothing
HELD_OUT_SHARE, MOST_HELD_OUT = 0.2, 50_000
USUAL_SIZE, LARGEST_USUAL_SIZE = 3.2, 2048  # × √n: about here, a sample does as well as all rows
DOUBLING_GAIN = 0.01  # the share of the held-out loss that a doubling must gain
# On nearly separable classes every doubling gains a large share of next to nothing, so it must
# also gain this share of the loss with no supports. In regression a small error is the aim itself.
ABSOLUTE_GAIN = 0.0005
STEEP_GAIN = 0.15  # the gain from the last doubling that takes growth past the usual size
# A fine pattern can hide from a small network, so a plateau ends growth only from these sizes on.
PLATEAU_SIZE, NO_SIGNAL_SIZE = 32, 128
STANDARD_ERRORS = 0.5  # of the paired difference, within which two networks are as good

# The teacher
FEWEST_TAUGHT_ROWS = 100
TRIAL_RATE, TRIAL_ROUNDS, TRIAL_PATIENCE = 0.2, 400, 10  # the quick trees, stopped on held-out rows
TREE_RATE, TREE_ROUNDS = 0.09, 2.6  # the final trees, on all the rows: × the trial's rounds
TREE_COLUMNS = 0.6  # the share that each split may use
MOST_TREE_ROWS, MOST_LINEAR_CELLS, MOST_DENSE_LEVELS = 100_000, 4_000_000, 600
THREADED_TREE_CELLS = 2_000_000
MOST_KERNEL_ROWS, KERNEL_GAMMAS = 1000, (0.2, 0.6, 1.8, 5.4)  # among the projected rows
# Trees cost outputs × columns. Beyond these, as on pixels, they are not tried.
MOST_TREE_OUTPUTS, MOST_TREE_WIDTH = 12, 500
TEACHER_SHARES = {"trees": 0.65, "network": 0.25, "linear": 0.1, "kernel": 0.8}
TEACHER_PRIOR = 10  # on those shares, ÷ held-out rows
LATEST_WORTH = 10  # the latest rows share their drift, so they count as so many
# A teacher needs a member besides the network with at most this share of its loss, by whether it
# is linear or the network is large. The mix must gain a share of that loss, and a share of the
# loss with no supports.
RIVAL_LOSS, TEACHER_GAIN, LEAST_TEACHER_GAIN = {False: 1.05, True: 0.9}, 0.035, 0.002
# Growth ends once a doubling gains less than a share of the loss, and leaves more than a share of
# the trees', if they leave less than a share of the loss with no supports.
OUTRUN_GAIN, OUTRUN_LOSS, RIVAL_SIGNAL = 0.05, 0.97, 0.85
# Where the network explains less than this share, a signal is real beyond this n R² of the linear
# model, or beyond so many standard errors of the teacher's gain.
WEAK_SIGNAL, LINEAR_EVIDENCE, CLEAR_ERRORS = 0.05, 6, 2.0

# The made-up rows
MADE_UP, MADE_UP_A_ROW = 10, 50  # for each of the student's bytes; at most, for each real row
FEWEST_MADE_UP, MOST_MADE_UP_CELLS = 20_000, 20_000_000
NEIGHBOURS, NEIGHBOUR_SHARE, SWAPPED_SHARE = 12, 0.6, (0.05, 0.4)
REAL_SHARE = 0.15  # of each batch

# The student
BYTES_A_ROUND, STUDENT_SIZES = 130, (2500, 64_000)  # for each of the trial's trees; the limits
BYTES_A_ROW = 2  # at most
MOST_STUDENT_GROWTH = 3  # × that size, under a budget that allows it
DIMENSIONS, DIMENSION_GROWTH = 0.4, 0.4  # × bytes^0.4
DIMENSIONS_A_COLUMN = 3  # at most
SUPPORT_SHARE = {False: 0.25, True: 0.35}  # of the bytes, by whether it is a regression
SHARE_GROWTH, MOST_SUPPORT_SHARE = 0.3, 0.6  # that share × outputs^0.3
KNOTS, MOST_KNOTS, USEFUL_KNOTS = 64, 1000, 30  # at the start, for a column and in all; in the end
CLOSEST_KNOTS = 1e-5  # in a column's spreads
WARM_UP = 60  # steps
STUDENT_VARIANCE = 6  # of the embedded rows at the start
STUDENT_STEPS, STUDENT_STEP_GROWTH = 35, 0.5  # × √bytes
# Shares of the steps: before each pruning of supports, between thinnings of curves, and at the end.
PRUNED_DESCENTS, LATER_DESCENT, LAST_DESCENT = (0.3, 0.12, 0.12), 0.08, 0.65
THINNING = 0.7  # the log of the factor by which one round shrinks the curves
# The share of the loss that dropping supports may add before training goes on.
PRUNING_HARM, REGRESSION_PRUNING_HARM = 0.055, 0.002
LINE_RATE, RAMP_RATE, LEVEL_RATE = 0.05, 0.04, 0.02  # ÷ d^¾; ÷ √knots
STUDENT_CENTRE_RATE = 0.3  # ÷ √dimensions
CURVE_PRIOR, STUDENT_DECAY = 3, 0.0005  # ÷ n
BYTE_PRICE = 0.05  # ÷ n: the loss that a byte of a curve must save
LINEAR_SUPPORTS, LINEAR_STRENGTH = 8, 0.1  # of a linear teacher's: × outputs; × the penalties
JUDGING_ROWS = 4000
ROUNDING_HARM = 0.003  # the share of the loss that rounding one array to 8 bits may add
