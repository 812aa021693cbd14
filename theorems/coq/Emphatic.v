(* TD and ETD are linear rules. Their traces have the means of Statements.v and stay in W, so both converge where stable. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Substochastic Chains Definiteness.
From TDVerify Require Import Stability Series Norms Paths Poisson Processes Convergence Behaviour.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section MeanRows.
Variables (R : realFieldType) (n k : nat) (m : model R n k).

Lemma reward_mean : mean_by_state m (@weighted_reward R n) = mean_reward m.
Proof. by apply/colP => s; rewrite !mxE; apply: eq_bigr => e _; rewrite mxE mulrA. Qed.

(* A difference of features has the mean (K - I) Phi, if the share of the current features has mean 1. *)
Lemma difference_mean (psi : edge R n -> 'rV_k) (share : edge R n -> R) :
  (forall s, \sum_(e <- edges m | source e == s) probability e * share e = 1) ->
  (forall e j, psi e 0 j = ratio e * discount e * features m (destination e) j - share e * features m (source e) j) ->
  mean_by_state m psi = (K m - 1%:M) *m features m.
Proof.
move=> sums_to_one entries; apply/matrixP => s j; rewrite mulmxBl mul1mx !mxE (K_times_column m s (features m ^~ j)).
rewrite -[features m s j]mul1r -(sums_to_one s) mulr_suml -sumrB; apply: eq_bigr => e /eqP<-.
by rewrite entries; lra.
Qed.

Lemma td_difference_mean : stochastic (behaviour m) -> mean_by_state m (td_difference m) = (K m - 1%:M) *m features m.
Proof.
case=> _ sums; apply: (@difference_mean _ (fun=> 1)) => [s | e j]; last by rewrite !mxE mul1r.
by rewrite -[RHS](sums s) (sum_over_edges (edges_numbered m)); apply: eq_bigr => i _; rewrite mulr1.
Qed.

Lemma etd_difference_mean : well_formed m -> mean_by_state m (etd_difference m) = (K m - 1%:M) *m features m.
Proof. by move/target_sums_to_one/difference_mean; apply=> e j; rewrite !mxE; lra. Qed.

Lemma follow_on_as_row d s : follow_on m d s = (\row_t (d t * interest m t) *m invmx (1%:M - K m)) 0 s.
Proof.
rewrite /follow_on -[X in X - _^T]trmx1 -linearB /= -trmx_inv !mxE.
by apply: eq_bigr => t _; rewrite !mxE mulrC.
Qed.

(* A multiple of phi(s) lies in W, if it is 0 where s has no weight. *)
Lemma weighted_in_span w s c : (~~ (0 < w s) -> c = 0) -> in_span (features_on m w) (c *: phi m s).
Proof.
have [weighted _ | _ /(_ isT)->] := boolP (0 < w s); last by rewrite scale0r; apply: in_span_zero.
apply: in_span_scale; rewrite (_ : phi m s = (row s (features_on m w))^T); first exact: in_span_row.
by apply/colP => j; rewrite !mxE weighted.
Qed.
End MeanRows.

Section Traces.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (d : 'I_n -> R) (s0 : 'I_n) (bounded_traces : bool).
Hypothesis sampled : sampled_under m d.
Implicit Type h : history (size (edges m)).

Fact sampled_stochastic : stochastic (behaviour m).
Proof. by case: sampled. Qed.

Definition behaviour_run := @ProperRun _ _ _ (Run (behaviour m) s0) sampled_stochastic.
Local Notation p := behaviour_run.
Local Notation by_states := (by_states p d bounded_traces).

Lemma behaviour_communicating : communicating p.
Proof. by case: sampled => _ /(numbered_communicating (edges_numbered m)). Qed.

Lemma behaviour_equilibrium : equilibrium p d.
Proof. by case: sampled => _ _ /(numbered_equilibrium (edges_numbered m)). Qed.

Lemma sampled_positive s : 0 < d s.
Proof.
have [/(numbered_positive (edges_numbered m)) positive connected balance _] := sampled.
exact: stationary_positive positive connected d balance s.
Qed.

(* The matrix of the follow-on trace's gain is K, and that of the eligibility trace's is K Lambda. *)
Lemma follow_on_transition : transition p (fun i => follow_on_factor (edge_at i)) = K m.
Proof.
apply/matrixP => s t; rewrite !mxE (sum_over_edges (edges_numbered m)); apply: eq_bigr => i _.
by rewrite mulrA mulrAC.
Qed.

Lemma eligibility_transition : transition p (fun i => eligibility_factor m (edge_at i)) = K m *m diag (lambda m).
Proof.
apply/matrixP => s t; rewrite mul_diag -follow_on_transition !mxE mulr_suml; apply: eq_bigr => i /andP[_ /eqP<-].
by rewrite mulrA mulrAC.
Qed.

Lemma by_states_one : by_states (fun=> 1) d.
Proof. by eexists; [apply: Constant | move=> s; rewrite -behaviour_equilibrium.2]. Qed.

(* An affine function of a process, with coefficients from the current state, has the same function as its mean. *)
Lemma by_states_affine (u v : 'I_n -> R) f g y y' : by_states f y ->
  (forall i h, g (i :: h) = u (enters p i) * f (i :: h) + v (enters p i)) ->
  (forall s, y' s = u s * y s + v s * d s) -> by_states g y'.
Proof.
case=> mean process means follows is_y'; eexists.
  apply: (Equivalent (Added (Scaled (u \o enters p) process) (Scaled (v \o enters p) (Constant _ _ _)))) (frefl _) => i h.
  by rewrite follows mulr1.
move=> s; rewrite is_y' -means behaviour_equilibrium.2 !mulr_sumr -big_split; apply: eq_bigr => i /eqP<- /=.
by lra.
Qed.

(** * The means of the traces *)

(* The trace z has the mean of Statements.v, for the weighting w. *)
Definition weighted_by (z : history (size (edges m)) -> 'cV[R]_k) w :=
  forall j, by_states (fun h => z h j 0) (mean_traces m w j).

(* If the emphasis M has the means w, the eligibility trace is weighted by w. *)
Lemma eligibility_weighted M w z0 : by_states M w ->
  (bounded_traces -> always_bounded p (fun h => l1 (eligibility_trace M z0 h))) -> weighted_by (eligibility_trace M z0) w.
Proof.
move=> emphasized bounded j; rewrite /mean_traces -eligibility_transition.
apply: (@by_states_traced _ _ _ p _ _ _ _ (fun h => features m (current p h) j * M h)) => [||i h|].
- by apply: (by_states_affine (u := features m ^~ j) (v := fun=> 0) emphasized) => [i h | s];
    rewrite ?mul_diag ?mxE /=; lra.
- by case: sampled.
- by rewrite /= !mxE [M _ * _]mulrC.
case/bounded => bound below; exists bound => h /below; apply: le_trans.
exact: le_trans (entry_le_l1 _ j 0) (ler_norm _).
Qed.

(* TD's trace is weighted by d. *)
Lemma td_weighted z0 : (bounded_traces -> always_bounded p (fun h => l1 (td_trace z0 h))) -> weighted_by (td_trace z0) d.
Proof. exact: eligibility_weighted by_states_one. Qed.

(* ETD's trace is weighted by the emphasis of Statements.v. *)
Lemma etd_weighted F0 e0 : fades (behaviour m) (fun i => follow_on_factor (edge_at i)) ->
  (bounded_traces -> always_bounded p (follow_on_trace F0) /\ always_bounded p (fun h => l1 (etd_trace F0 e0 h))) ->
  weighted_by (etd_trace F0 e0) (emphasis m d).
Proof.
move=> fading bounded; apply: eligibility_weighted => [|/bounded[] //].
have followed : by_states (follow_on_trace F0) ((\row_t (d t * interest m t) *m invmx (1%:M - K m)) 0).
  rewrite -follow_on_transition; apply: (@by_states_traced _ _ _ p _ _ _ _ (fun h => interest m (current p h))) => //.
    by apply: (by_states_affine (u := interest m) (v := fun=> 0) by_states_one) => [i h | s]; rewrite ?mxE /=; lra.
  by case/bounded.
apply: (by_states_affine (u := fun s => 1 - lambda m s) (v := fun s => lambda m s * interest m s) followed) => [i h | s].
  exact: addrC.
by rewrite /emphasis follow_on_as_row; lra.
Qed.

(* The trace times a row psi has the mean of Yu (2010), equation (13). *)
Lemma sample_mean z w l (psi : edge R n -> 'rV_l) :
  weighted_by z w -> linear_with_mean p d bounded_traces (sample z psi) (mean_traces m w *m mean_by_state m psi).
Proof.
move=> weighted i j; eexists.
  apply: (linear_scaled (factor := fun e => psi (edge_at e) 0 j) (by_states_delayed (weighted i))) (frefl _) => e h.
  by rewrite mxE big_ord1 mulrC.
rewrite mxE -stationary_mean; apply: eq_bigr => s _.
by rewrite [X in _ * X = _]mxE (sum_over_edges (edges_numbered m)).
Qed.

(* Any rule that moves theta along such a trace, by an error psi theta + earned whose mean is that of TD. *)
Theorem traced_rule_converges z w psi earned r (W : 'M_(r, k)) a start limit :
  weighted_by z w -> mean_by_state m psi = (K m - 1%:M) *m features m -> (forall h, possible p h -> in_span W (z h)) ->
  stable_on W (C m w) -> C m w *m limit + mean_traces m w *m mean_by_state m earned = 0 -> in_span W (start - limit) ->
  diminishing a -> order_1_over_t a \/ bounded_traces ->
  vanishes_almost_surely p (fun h => l1 (iterates a (sample z psi) (sample z earned) start h - limit)).
Proof.
move=> weighted difference inside; have := sample_mean psi weighted; rewrite difference mulmxA => H_linear.
apply: (stable_rule_converges behaviour_communicating behaviour_equilibrium H_linear (sample_mean earned weighted)).
move=> e past x /possible_before/inside spanned _.
by rewrite /= -mulmxA -mulmxDr [_ + _]mx11_scalar mul_mx_scalar; apply: in_span_scale.
Qed.

(* With the model's rewards, the limit is the fixed point in start + W. *)
Lemma traced_rule_reaches z w psi a start : nonnegative w ->
  weighted_by z w -> mean_by_state m psi = (K m - 1%:M) *m features m ->
  (forall h, possible p h -> in_span (features_on m w) (z h)) -> stable_on (features_on m w) (C m w) ->
  diminishing a -> order_1_over_t a \/ bounded_traces ->
  reaches_fixed_point p w (iterates a (sample z psi) (sample z (@weighted_reward R n)) start).
Proof.
move=> w_ge0 weighted difference inside stable ok fast.
have [limit fixed near] := stable_fixed_point start (updates_stay_in_span m w_ge0) stable.
by exists limit; split=> //; apply: (traced_rule_converges weighted difference inside); rewrite ?reward_mean.
Qed.

(** * The traces stay in W *)

(* The trace stays in W if it starts there, and states of no weight get no emphasis. *)
Lemma eligibility_in_span w M z0 : in_span (features_on m w) z0 ->
  (forall i h, possible p (i :: h) -> ~~ (0 < w (enters p i)) -> M (i :: h) = 0) ->
  forall h, possible p h -> in_span (features_on m w) (eligibility_trace M z0 h).
Proof.
move=> start unweighted; elim=> // i h IH valid.
exact: in_span_add (in_span_scale _ (IH (possible_before valid))) (weighted_in_span _ (unweighted _ _ valid)).
Qed.

Lemma td_in_span z0 h : in_span (features_on m d) z0 -> possible p h -> in_span (features_on m d) (td_trace z0 h).
Proof. by move/eligibility_in_span; apply=> i past _; rewrite sampled_positive. Qed.

(* Where the mean of the follow-on trace is 0, the trace is 0 on every history. So is the emphasis. *)
Lemma etd_in_span h : valid m -> possible p h ->
  in_span (features_on m (emphasis m d)) (etd_trace (interest m s0) (interest m s0 *: phi m s0) h).
Proof.
move=> m_valid; have [formed invertible] := m_valid; have d_ge0 s := ltW (sampled_positive s).
have interest_ge0 := interest_nonnegative formed; have K_sub := K_substochastic formed.
have follow_ge0 s : 0 <= follow_on m d s.
  by rewrite follow_on_as_row; apply: product_ge0 (inverse_ge0 K_sub invertible) _ _ => ? ?; rewrite mxE mulr_ge0.
have no_interest s : d s * interest m s <= 0 -> interest m s = 0.
  by rewrite pmulr_rle0 ?sampled_positive // => small; apply/eqP; rewrite eq_le small interest_ge0.
have inherited_ge0 s : 0 <= \sum_t follow_on m d t * K m t s by apply: sumr_ge0 => t _; rewrite mulr_ge0 ?K_sub.1.
have unfollowed past : possible p past -> follow_on m d (current p past) = 0 -> follow_on_trace (interest m s0) past = 0.
  elim: past => [_ | i past IH /andP[/eqP starts /IH before]]; rewrite (follow_on_equation m_valid) /=.
    by move=> null; apply: no_interest; move: (inherited_ge0 s0); lra.
  move/eqP; rewrite paddr_eq0 ?mulr_ge0 // => /andP[/eqP null /eqP].
  rewrite /follow_on_trace /= -/(follow_on_trace _ past) [X in _ + X = 0]no_interest ?null // addr0.
  rewrite row_times_K (sum_over_edges (edges_numbered m)) => /psumr_eq0P vanishing.
  have /eqP : follow_on m d (leaves p i) * (chance p i * follow_on_factor (edge_at i)) = 0.
    rewrite [in LHS]/follow_on_factor [discount _ * _]mulrC [chance p i * _]mulrA vanishing // => j _.
    by rewrite -mulrA [ratio _ * _]mulrC mulr_ge0 // mulr_ge0 ?follow_on_factor_ge0 // ltW ?(chance_gt0 p).
  by rewrite 2!mulf_eq0 (gt_eqF (chance_gt0 p i)) starts => /orP[/eqP/before-> | /= /eqP->]; rewrite ?mulr0 ?mul0r.
have unweighted s : ~~ (0 < emphasis m d s) -> interest m s = 0.
  by rewrite -leNgt => /(le_trans (emphasis_ge_interest m_valid d_ge0 s))/no_interest.
apply: eligibility_in_span => [|i past valid /[dup]/unweighted null]; first exact/weighted_in_span/unweighted.
have /andP[_ lambda_le1] := lambda_in_range formed (enters p i).
rewrite /sampled_emphasis -leNgt /emphasis null !mulr0 !add0r le_eqVlt ltNge mulr_ge0 ?subr_ge0 // orbF mulf_eq0.
by case/orP => /eqP => [-> | /(unfollowed _ valid)->]; rewrite ?mulr0 ?mul0r.
Qed.
End Traces.

Section Theorems.
Variables (R : archimedean_field) (n k : nat) (m : model R n k) (d : 'I_n -> R) (a : nat -> R) (s0 : 'I_n).
Hypothesis ok : diminishing a.
Local Notation p := (Run (behaviour m) s0).

(* TD converges wherever it is stable. *)
Theorem td_converges z0 theta0 : let z := td_trace z0 in
  sampled_under m d -> stable_on (features_on m d) (C m d) -> in_span (features_on m d) z0 ->
  order_1_over_t a \/ always_bounded p (fun h => l1 (z h)) ->
  reaches_fixed_point p d (iterates a (sample z (td_difference m)) (sample z (@weighted_reward R n)) theta0).
Proof.
move=> z sampled stable start fast.
have [flag bounded {}fast] : exists2 flag : bool, flag -> always_bounded p (fun h => l1 (z h)) & order_1_over_t a \/ flag.
  by case: fast; [exists false; [|left] | exists true; [|right]].
apply: (@traced_rule_reaches _ _ _ _ _ s0 flag sampled) => // [s|||h].
- exact/ltW/(sampled_positive sampled).
- exact: td_weighted.
- by apply: td_difference_mean; case: sampled.
exact: td_in_span.
Qed.

Hypotheses (m_valid : valid m) (connected : irreducible m) (balance : stationary m d).
Local Notation w := (emphasis m d).
Let sampled := valid_sampled m_valid connected balance.

Lemma valid_etd_weighted F0 e0 : weighted_by s0 false sampled (etd_trace F0 e0) w.
Proof.
by apply: etd_weighted => //; apply: valid_fades => // i; rewrite ger0_norm ?follow_on_factor_ge0 //; case: m_valid.
Qed.

(* ETD is always stable on W, so it converges if its trace stays there. *)
Theorem etd_converges_in_span F0 e0 theta0 : let z := etd_trace F0 e0 in
  order_1_over_t a -> (forall h, possible p h -> in_span (features_on m w) (z h)) ->
  reaches_fixed_point p w (iterates a (sample z (etd_difference m)) (sample z (@weighted_reward R n)) theta0).
Proof.
move=> z fast inside; have [d_ge0 _ _] := balance; have w_ge0 := emphasis_ge0 m_valid d_ge0.
apply: (traced_rule_reaches _ w_ge0 (valid_etd_weighted F0 e0) (etd_difference_mean m_valid.1) inside _ ok); last by left.
exact: inflow_witness m_valid w_ge0 (emphasis_inflow_ge0 m_valid d_ge0).
Qed.
End Theorems.
