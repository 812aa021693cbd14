(* A rule of Rules.v is a linear rule, and the long-run means of its H and g are the C and b of that file. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Problems Rules RuleRuns Numbers.
From TDVerify Require Import Substochastic Series Norms Paths Poisson Processes Convergence Behaviour.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* What is built by appending keeps what it had. *)
Lemma nth_appended (T S : Type) (default : T) (make : seq T -> S -> T) items earlier i : (i < size earlier)%N ->
  nth default (foldl (fun earlier m => rcons earlier (make earlier m)) earlier items) i = nth default earlier i.
Proof. by elim: items earlier => //= m items IH earlier inside; rewrite IH ?nth_rcons ?inside // size_rcons ltnW. Qed.

Section StepChain.
Variables (R : realFieldType) (p : problem).

Lemma steps_enumerated : steps p = map (fun e : 'I_(size (steps p)) => step_at p e) (index_enum _).
Proof. by rewrite /index_enum unlock -enumT (map_comp (step_at p) val) val_enum_ord -/(mkseq _ _) mkseq_nth. Qed.

Lemma steps_are_edges : edges (model_of R p) =
  map (fun e : 'I_(size (steps p)) => edge_of R p (step_at p e)) (index_enum _).
Proof. by rewrite [LHS]/= [in LHS]steps_enumerated -map_comp. Qed.

Lemma sum_over_steps (chosen : pred step) (f : step -> R) :
  \sum_(e <- steps p | chosen e) f e = \sum_(e < size (steps p) | chosen (step_at p e)) f (step_at p e).
Proof. by rewrite [in LHS]steps_enumerated big_map. Qed.

Lemma on_edges_entry l a (A : 'M[R]_(_, l)) e j : (on_edges p R a *m A) e j = number R (a (step_at p e)) * A e j.
Proof. by rewrite diag_mul /entries mxE; erewrite nth_map => //; reflexivity. Qed.

(* What the checker proves of a gain is that it fades. *)
Lemma shrinks_fades a : shrinks R p a -> fades (step_chain R p) (fun e => number R (a (step_at p e))).
Proof.
case=> u falls; exists (u^~ 0) => s; have [positive smaller] := falls s; split=> //; apply: le_lt_trans smaller.
rewrite mxE (partition_big (enters (step_chain R p)) xpredT) //; apply: ler_sum => t _.
by rewrite mxE sum_over_steps mulr_suml; apply: ler_sum => e /andP[_ /eqP<-]; rewrite /= number_size mulrA.
Qed.
End StepChain.

Section Means.
Variables (R : archimedean_field) (p : problem) (r : rule) (d : 'cV[R]_(state_count p)) (s0 : 'I_(state_count p)).
Variable bounded_traces : bool.
Hypothesis markov : stochastic (step_chain R p).
Local Notation k := (feature_count p).
Local Notation q := (size (steps p)).

Definition step_run := @ProperRun _ _ _ (Run (step_chain R p) s0) markov.
Local Notation linear := (linear_process step_run (entries d) bounded_traces).
Local Notation with_mean := (linear_with_mean step_run (entries d) bounded_traces).
Let on_edge c (e : 'I_q) := number R (evaluate p c (step_at p e)).

(* Each entry of the process has the mean in that column. *)
Definition has_means (f : history q -> 'rV[R]_k) (A : 'M[R]_(q, k)) := forall j, linear (fun h => f h 0 j) (A^~ j).

Definition all_have_means values means :=
  size values = size means /\ forall m, has_means (nth (fun=> 0) values m) (nth 0 means m).

(* What enters each state has the mean that Rules.v calls entering. *)
Lemma entering_means past f A j : has_means f A ->
  by_states step_run (entries d) bounded_traces (fun h => coefficient_now R past h * f h 0 j) ((entering past A)^T j).
Proof.
move=> means; exists (fun e => on_edge past e * A e j); first exact: (linear_scaled (factor := on_edge past) (means j)).
move=> s; rewrite 2!mxE [LHS]big_mkcond; apply: eq_bigr => e _; rewrite 2!on_edges_entry [in RHS]mxE /=.
by case: eqP; rewrite ?mul1r ?mul0r.
Qed.

(* So on the next step it has the mean that Rules.v gives to the past. *)
Lemma previous_means past f A : has_means f A ->
  has_means (fun h => coefficient_now R past (behead h) *: f (behead h)) (leaving (entering past A)).
Proof.
move=> means j; apply: (Equivalent (by_states_delayed (entering_means past j means))) => [e h | e]; first by rewrite mxE.
by rewrite [LHS]mxE [RHS]mxE.
Qed.

(* A term has the mean of Rules.v if the earlier traces do. *)
Lemma term_has_means values means t : all_have_means values means -> has_means (term_value values t) (term_mean d means t).
Proof.
case=> _ earlier; have visits : has_means (fun=> const_mx 1) (leaving (d *m const_mx 1)).
  by move=> j; apply: (Equivalent (Constant _ _ _)) => [e h | e]; rewrite !mxE // big_ord1 mxE mulr1.
rewrite /term_mean; set A := match term_memory t with Now => _ | _ => _ end.
have remembered : has_means (remembered_value values (term_memory t)) A.
  rewrite /A; case: (term_memory t) => [|past|past m|m]; [exact: visits | exact: previous_means visits | | exact: earlier].
  exact: previous_means (earlier m).
move=> j; apply: (linear_scaled (factor := fun e => on_edge (term_factor t) e * table p R (term_vector t) e j)
  (remembered j)).
  by move=> e h; rewrite mxE mxE [vector_now _ _ _ _ _]mxE mulrA mulrAC.
by move=> e; rewrite on_edges_entry mxE mulrA mulrAC.
Qed.

(* What a trace carries out of a step, past times its value, follows the recursion of a single trace. *)
Lemma trace_has_means values means m : all_have_means values means -> shrinks R p (trace_gain p m) ->
  (bounded_traces -> always_bounded step_run (fun h => l1 (trace_value values m h))) ->
  has_means (trace_value values m) (trace_mean d means m).
Proof.
move=> earlier /shrinks_fades fading bounded j; rewrite /trace_mean; set fresh := \sum_(_ <- _) _.
have input : has_means (fun h => \sum_(t <- inputs m) term_value values t h) fresh.
  move=> i; have each t := term_has_means t earlier i.
  by apply: (Equivalent (sum_is_linear (inputs m) each)) => [e h | e]; rewrite summxE.
pose carried h := coefficient_now R (trace_past m) h * trace_value values m h 0 j.
have [|/bounded[bound below]|mean process arrives] :=
  by_states_traced (z := carried) (entering_means (trace_past m) j input) fading.
- by move=> e h; rewrite /carried /trace_gain /= number_mul 3!mxE; lra.
- have [c c_ge1 small] := finitely_many_bounded (on_edge (trace_past m)); exists (c * bound) => h /below large.
  rewrite normrM ler_pM //; first by case: h {large} => [|e past]; [rewrite normr0; lra | apply: small].
  exact: le_trans (entry_le_l1 _ 0 j) (le_trans (ler_norm _) large).
apply: (Equivalent (Added (input j) (Scaled (on_edge (trace_factor m)) (Delayed process)))) => [e h | e].
  by rewrite /= 3![in RHS]mxE.
rewrite [RHS]mxE on_edges_entry arrives [leaving _ _ _]mxE; congr (_ + _ * _).
have -> : transition step_run (fun e => number R (trace_gain p m (step_at p e))) = chain R p (trace_gain p m).
  by apply/matrixP => s t; rewrite 2!mxE sum_over_steps.
by rewrite -[X in X - _^T]trmx1 -linearB /= -trmx_inv -[entering _ _ in RHS]trmxK -trmx_mul [RHS]mxE.
Qed.

Hypothesis has_a_mean : rule_has_a_mean p R r.
Hypothesis bounded : bounded_traces -> traces_bounded R r s0.

(* So all the traces do, one after another. *)
Lemma traces_have_means : all_have_means (trace_values R p r) (trace_means d r).
Proof.
have : all_have_means [::] [::].
  by split=> // m j; apply: (Equivalent (linear_zero _ _ _)) => [e h | e]; rewrite nth_nil mxE.
move: has_a_mean bounded; rewrite /rule_has_a_mean /traces_bounded /trace_values /trace_means.
elim: (traces r) (Nil (history q -> 'rV[R]_k)) (Nil 'M[R]_(q, k)) =>
  // m later IH values means [shrinking rest] all_bounded earlier.
apply: (IH _ _ rest all_bounded); have [same_size each] := earlier; split=> [|i]; first by rewrite 2!size_rcons same_size.
rewrite 2!nth_rcons -same_size; case: ltngtP => [_ | beyond | _]; first exact: each.
  by have := each i; rewrite !nth_default -?same_size // ltnW.
apply: trace_has_means => // /all_bounded/(_ (size values)).
by rewrite [foldl _ _ _]/= nth_appended ?size_rcons // nth_rcons ltnn eqxx.
Qed.

(* The mean of t v^T is what Rules.v calls its average. *)
Lemma outer_mean t v : with_mean (outer R r t v) (average d r t v).
Proof.
move=> i j; eexists.
  apply: (linear_scaled (factor := table p R v ^~ j) (term_has_means t traces_have_means i)) (frefl _) => e h.
  by rewrite [LHS]mxE big_ord1 [X in X * _]mxE [vector_now _ _ _ _ _]mxE mulrC.
by rewrite mxE; apply: eq_bigr => e _; rewrite [X in X * _]mxE on_edges_entry mulrAC mulrA.
Qed.

Theorem rule_H_mean : with_mean (rule_H R r) (update_C (rule_update d r)).
Proof.
apply: with_mean_sum => -[row t | row t v column | row v t column | row t column]; first exact: with_mean_zero.
- exact/with_mean_right/with_mean_left/outer_mean.
- exact/with_mean_right/with_mean_left/with_mean_transposed/outer_mean.
exact/with_mean_right/with_mean_left/with_mean_entrywise/outer_mean.
Qed.

Theorem rule_g_mean : with_mean (rule_g R r) (update_b (rule_update d r)).
Proof.
apply: with_mean_sum => -[row t | row t v column | row v t column | row t column]; try exact: with_mean_zero.
exact/with_mean_right/with_mean_left/outer_mean.
Qed.

(* For any space W that holds the increments of a run. *)
Theorem rule_converges_on w (W : 'M_(w, total_width p r)) a start limit : let u := rule_update d r in
  irreducible (model_of R p) -> stationary (model_of R p) (entries d) ->
  (forall e past x, possible step_run (e :: past) -> in_span W (x - start) ->
    in_span W (rule_H R r (e :: past) *m x + rule_g R r (e :: past))) ->
  stable_on W (update_C u) -> update_C u *m limit + update_b u = 0 -> in_span W (start - limit) ->
  diminishing a -> order_1_over_t a \/ bounded_traces ->
  vanishes_almost_surely step_run (fun h => l1 (rule_iterates a start h - limit)).
Proof.
move=> u /(numbered_communicating (steps_are_edges R p)) connected /(numbered_equilibrium (steps_are_edges R p)) balance.
exact: (@stable_rule_converges _ _ _ step_run _ _ _ _ W _ _ _ _ a start limit connected balance rule_H_mean rule_g_mean).
Qed.
End Means.
