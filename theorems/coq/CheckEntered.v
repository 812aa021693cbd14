(* Stability on the directions that runs can enter.

   For a stable verdict, a witness gives a space that keeps every update, and a Lyapunov matrix on it. It also gives for
   each state a span that holds the memories of every run that arrives there, so that finitely many steps stand for all.

   For an unstable verdict, it gives an indefinite Lyapunov matrix on a space that C keeps, and updates that lead to a
   direction where that is negative. Every space that keeps the updates holds that direction. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements RunStatements Problems Rules RuleRuns Verdicts Numbers Blocks.
From TDVerify Require Import Forms Stability Convergence CheckChains CheckRules CheckDynamics CheckSteps.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Each row of a state's span has the values of the listed memories, end to end. *)
Record memory_spans := MemorySpans { listed_memories : seq memory; span_by_state : seq span }.

(* x := H (theta + x) + constant g. Here H and g are those of the last step along the path, whose edges are listed
   from the last to the first. With no path they are C and b. *)
Record move := Move { move_path : seq N; move_theta : seq bigQ; move_constant : bigQ }.

(** * Finding a memory in a witness. Nothing is proved about this. *)

Definition vector_code v : bigQ := match v with Ones => 0 | Features => 1 | NextFeatures => 2 | ExpectedNextFeatures => 3 end%bigQ.

Fixpoint code c : seq bigQ := match c with
  | Const x => [:: 0; x] | Lambda => [:: 1] | Interest => [:: 2] | NextLambda => [:: 3] | NextInterest => [:: 4]
  | Ratio => [:: 5] | Reward => [:: 6] | NextDiscount => [:: 7] | TargetProbability => [:: 8] | BehaviorProbability => [:: 9]
  | Dot u v => [:: 10; vector_code u; vector_code v]
  | Plus x y => 11 :: code x ++ code y | Minus x y => 12 :: code x ++ code y | Times x y => 13 :: code x ++ code y
  | Over x y => 14 :: code x ++ code y | Min x y => 15 :: code x ++ code y | Max x y => 16 :: code x ++ code y
  | Less x y => 17 :: code x ++ code y | Equal x y => 18 :: code x ++ code y
  | Abs x => 19 :: code x | Where condition x y => 20 :: code condition ++ code x ++ code y
  end%bigQ.

Definition same_memory x y := match x, y with
  | Now, Now => true
  | Previous a, Previous b => all2 BigQ.eq_bool (code a) (code b)
  | Old a m, Old b m' => (m == m') && all2 BigQ.eq_bool (code a) (code b)
  | _, _ => false
  end.

Section Checks.
Variables (p : problem) (r : rule).
Local Notation n := (state_count p).
Local Notation k := (feature_count p).
Local Notation total := (total_width p r).
Variables (C : block total total) (b : block total 1).
Local Open Scope block_scope.

Definition theta_block := (part_block p 0 k total)^T.

Definition check_invariant S := let B := echelon_block total S in
  equal (B *m (pivot_block total S)^T) (identity _) && check_columns S (C *m B^T).

Section Stable.
Variables (S : span) (spans : memory_spans).

Definition span_at s := nth (Span [::] (Integers 1 [::])) (span_by_state spans) s.
Definition held_at s x : block (rank_of (span_at s)) k :=
  let rows := echelon (span_at s) in let before := (find (same_memory x) (listed_memories spans) * k)%N in
  Sized _ _ (Integers (common rows) (map (drop before) (numerators rows))).

(* The coordinates of some rows in the span of state s are their entries at its pivots. *)
Definition coordinates count (held : memory -> block count k) s : block count (rank_of (span_at s)) :=
  let places := map N.to_nat (pivots (span_at s)) in
  let picks l := sparse k (rank_of (span_at s)) (fun j => map (eqn (l * k + j)) places) in
  summed (mkseq (fun l => held (nth Now (listed_memories spans) l) *m picks l) (size (listed_memories spans))).

Definition check_held count (held : memory -> block count k) s :=
  let X := coordinates held s in all (fun x => equal (held x) (X *m held_at s x)) (memories r).

(* The directions come by name, so that they are computed once. *)
Definition check_keeps (thetas : block total k) (moved : block total (rank_of S)) (update : block total total * block total 1) :=
  [&& check_columns S (update.1 *m thetas), check_columns S (update.1 *m moved) & check_columns S update.2].

Definition check_updates := let keeps := check_keeps theta_block (echelon_block total S)^T in
  let check_edge e := let s := position p (from e) in let blocks := step_blocks r (held_at s) e in
    check_held (held_next r (held_at s) e) (position p (to e)) && all (keeps \o blocks) (iota 0 (rank_of (span_at s))) in
  [&& keeps (C, b), all (check_held (no_past p 1)) (iota 0 n) & all check_edge (steps p)].

Definition check_entered_stable lyapunov positive falling := let P := Sized (rank_of S) (rank_of S) lyapunov in
  [&& check_invariant S, check_updates,
      check_positive P positive & check_positive (decrease_block (restricted_block C S) P) falling].
End Stable.

Fixpoint check_path (path : seq N) := if path is e :: earlier then [&& (N.to_nat e < size (steps p))%N, check_path earlier &
  if earlier is before :: _ then position p (from (step_at p (N.to_nat e))) == position p (to (step_at p (N.to_nat before))) else true]
  else true.

Definition held_after (path : seq N) := foldr (fun e held => held_next r held (step_at p (N.to_nat e))) (no_past p 1) path.
Definition update_along path := if path is e :: earlier then step_blocks r (held_after earlier) (step_at p (N.to_nat e)) 0 else (C, b).

(* The moves are listed from the last to the first, which starts from 0. *)
Definition reached (moves : seq move) : block total 1 := foldr (fun m x => let update := update_along (move_path m) in
  plus_alike (update.1 *m (theta_block *m column k (move_theta m) + x)) (update.2 *m column 1 [:: move_constant m])) (zeros _ _) moves.

Definition check_entered_unstable (S : span) lyapunov (shift : bigQ) falling (routes : seq (seq move)) :=
  let P := Sized (rank_of S) (rank_of S) lyapunov in let x := summed (map reached routes) in
  [&& check_invariant S, at_most 0 shift, check_positive (decrease_block (shifted_block (restricted_block C S) shift) P) falling,
      all (all (check_path \o move_path)) routes & check_columns S x && all_positive (- form_block P (pivot_block total S *m x))].
End Checks.

(** * Instability on a space that is only known from below *)

Section Invariant.
Variable R : rcfType.

Definition invariant count k (U : 'M[R]_(count, k)) (C : 'M_k) := forall y, in_span U y -> in_span U (C *m y).

Lemma invariant_basis count k (U : 'M_(count, k)) C : invariant U C -> exists M, matrix_in_basis U C (row_base U) M.
Proof.
move=> kept; have /submxP[X spanned] : (row_base U *m C^T <= row_base U)%MS.
  rewrite eq_row_base; apply/row_subP => i; rewrite row_mul -[row i _]trmxK -trmx_mul; apply/in_spanP/kept/in_spanP.
  by rewrite trmxK (submx_trans (row_sub _ _)) ?eq_row_base.
exists X^T; split; [exact: row_base_free | exact/eqmxP/eq_row_base |].
by rewrite -trmx_mul -spanned [RHS]trmx_mul trmxK.
Qed.

(* A witness of instability serves on any invariant space that holds its vector. *)
Lemma witness_restricts count k (U : 'M_(count, k)) C P shift x :
  invariant U C -> in_span U x -> unstable_witness C P shift x -> unstable U C.
Proof.
case/invariant_basis => M; move: (row_base U) => B basis /(in_span_basis basis)[y ->] [shift_ge0 falls negative].
apply: (@unstable_witness_eigenvalue _ _ _ _ _ _ _ _ (B^T^T *m P *m B^T) basis shift y).
split=> // [z nonzero|]; last by rewrite form_congruent.
have := falls (B^T *m z); rewrite (coordinates_eq0 basis) 2!form_decrease => /(_ nonzero).
have -> : (C - shift%:M) *m (B^T *m z) = B^T *m ((M - shift%:M) *m z).
  by rewrite 2!mulmxBl mulmxBr (C_in_coordinates basis) 2!mul_scalar_mx scalemxAr.
by rewrite /pairing; move: ((M - _) *m z) => z'; rewrite 2![(B^T *m _)^T]trmx_mul !mulmxA.
Qed.

(* So does a witness in a basis B: apply that to the coordinates whose vectors lie in U. *)
Theorem witness_in_basis_restricts count k size (U : 'M_(count, k)) C (B : 'M_(size, k)) M P shift y :
  matrix_in_basis B C B M -> invariant U C -> in_span U (B^T *m y) -> unstable_witness M P shift y -> unstable U C.
Proof.
move=> basis kept; have inside (z : 'cV_size) : in_span U (B^T *m z) <-> in_span (kermx (B *m cokermx U)) z.
  have same : ((B^T *m z)^T <= U)%MS = (z^T <= kermx (B *m cokermx U))%MS.
    by rewrite sub_kermx submxE trmx_mul trmxK (mulmxA z^T B).
  by split=> /in_spanP spanned; apply/in_spanP; rewrite ?same // -same.
move/inside/witness_restricts => /[apply] -[z /inside/kept | re [im [[u [v [/inside ? /inside ? nonzero Mu Mv]]] positive]]].
  by rewrite (C_in_coordinates basis) => /inside.
exists re, im; split=> //; exists (B^T *m u), (B^T *m v); split; rewrite ?(coordinates_eq0 basis) // (C_in_coordinates basis).
  by rewrite Mu mulmxBr 2!scalemxAr.
by rewrite Mv mulmxDr 2!scalemxAr.
Qed.
End Invariant.

Section Soundness.
Variables (R : realFieldType) (p : problem) (r : rule).
Local Notation k := (feature_count p).
Local Notation q := (size (steps p)).
Local Notation total := (total_width p r).
Local Notation value := (value R).
Local Notation run s0 := (Run (step_chain R p) s0).
Local Notation keeps := (@keeps R p r).

Lemma value_theta theta : value (theta_block p r) *m theta = with_theta total theta.
Proof. by rewrite value_transposed value_part. Qed.

Section Spaces.
Variables (count : nat) (U : 'M[R]_(count, total)).

Lemma keeps_combination size (c : 'I_size -> R) H g :
  (forall j, keeps U (H j) (g j)) -> keeps U (\sum_j c j *: H j) (\sum_j c j *: g j).
Proof.
move=> each theta y inside; rewrite mulmx_suml -big_split; apply: big_ind => [||j _]; [exact: in_span_zero | exact: in_span_add |].
by rewrite /= -scalemxAl -scalerDr; apply/in_span_scale/each.
Qed.

Lemma keeps_any_constant H g (theta : 'cV_k) y c : keeps U H g -> in_span U y -> in_span U (H *m (with_theta total theta + y) + c *: g).
Proof.
move=> kept inside; have := kept 0 0 (in_span_zero U); rewrite /with_theta mulmx0 addr0 mulmx0 add0r => offset.
by rewrite -[c](subrK 1) scalerDl scale1r addrCA; apply: in_span_add (in_span_scale _ offset) (kept _ _ inside).
Qed.

Lemma keeps_invariant H g y : keeps U H g -> in_span U y -> in_span U (H *m y).
Proof. by move=> kept /(keeps_any_constant 0 0 kept); rewrite /with_theta mulmx0 add0r scale0r addr0. Qed.
End Spaces.

Variables (C : block total total) (b : block total 1) (d : 'cV[R]_(state_count p)).
Hypotheses (is_C : update_C (rule_update d r) = value C) (is_b : update_b (rule_update d r) = value b).

Lemma invariant_checked S : check_invariant C S ->
  let B := value (echelon_block total S) in matrix_in_basis B (value C) B (value (restricted_block C S)).
Proof.
case/andP => /(equalP R) + /(columns_checked R); rewrite /restricted_block; to_matrices => inverse represents.
by split; [apply/row_freeP; eexists; apply: inverse | rewrite submx_refl | rewrite -(mulmxA _ (value C))].
Qed.

Section Stable.
Variables (S : span) (spans : memory_spans).
Local Notation B := (value (echelon_block total S)).

Lemma keeps_checked update : check_keeps (theta_block p r) (echelon_block total S)^T update -> keeps B (value update.1) (value update.2).
Proof.
case/and3P => /(columns_checked R) + /(columns_checked R) + /(columns_checked R); to_matrices => thetas moved offset theta _ [y ->].
rewrite -value_theta mulmxDr 2!mulmxA -thetas -moved -offset -2!(mulmxA B^T) -2!mulmxDr.
by eexists.
Qed.

Lemma held_checked count (held : memory -> block count k) s (c : 'rV[R]_count) h :
  check_held r spans held s -> combines r c held h -> exists c', @combines p r _ R c' (held_at p spans s) h.
Proof.
move=> spanned combined; exists (c *m value (coordinates spans held s)).
move: spanned combined; rewrite /check_held /combines; elim: (memories r) => // x others IH.
by case/andP => /(equalP R) inside /IH rest /andP[/eqP first /rest ?]; apply/andP; rewrite first inside value_product mulmxA.
Qed.

Lemma updates_checked : check_updates C b S spans -> keeps_updates d B.
Proof.
case/and3P => /keeps_checked mean_kept /all_below fresh /(all_nthP no_step) on_edges.
split=> [|s0]; first by rewrite is_C is_b.
have spanned h : possible (run s0) h -> exists c, @combines p r _ R c (held_at p spans (current (run s0) h)) h.
  elim: h => [_ | e h IH /andP[/eqP starts /IH]].
    by apply: (held_checked (c := 1%:M) (fresh s0)); apply/start_combined/mul1mx.
  rewrite -starts [nat_of_ord _]numbered_position => -[c /(next_combined e)].
  by rewrite [nat_of_ord (current _ _)]numbered_position; apply: held_checked; case/andP: (on_edges e (ltn_ord e)).
move=> e h /andP[/eqP starts /spanned]; rewrite -starts [nat_of_ord _]numbered_position => -[c /(step_combined e)[-> ->]].
by apply: keeps_combination => j; apply: keeps_checked; case/andP: (on_edges e (ltn_ord e)) => _ /all_below/(_ j).
Qed.

Theorem entered_stable_checked lyapunov positive falling : check_entered_stable C b S spans lyapunov positive falling ->
  [/\ keeps_updates d B, matrix_in_basis B (value C) B (value (restricted_block C S)) &
      stable_witness (value (restricted_block C S)) (value (Sized _ _ lyapunov))].
Proof.
case/and4P => /invariant_checked basis /updates_checked kept /(positive_checked (R := R)) definite /(positive_checked (R := R)).
by rewrite value_decrease.
Qed.
End Stable.

Lemma path_checked path : check_path p path -> if path is last :: earlier then exists s0 (e : 'I_q) h,
  [/\ possible (run s0) (e :: h), N.to_nat last = e & @combines p r 1 R 1%:M (held_after p r earlier) h] else True.
Proof.
elim: path => // last earlier IH /and3P[listed /IH]; case: earlier {IH} => [_ _ | before earlier [s0 [e [h [valid is_e combined]]]] joined].
  by exists (leaves (step_chain R p) (Ordinal listed)), (Ordinal listed), [::]; split; [rewrite /= eqxx | | apply/start_combined/mul1mx].
exists s0, (Ordinal listed), (e :: h); split=> //; last by cbn [held_after foldr]; rewrite is_e; apply: next_combined.
by apply/andP; split; rewrite // -val_eqE /= 2!numbered_position -is_e.
Qed.

Lemma reached_inside count (U : 'M_(count, total)) moves :
  keeps_updates d U -> all (check_path p \o move_path) moves -> in_span U (value (reached C b moves)).
Proof.
case=> mean_kept steps_kept; elim: moves => [_ | m earlier IH /andP[/path_checked valid /IH inside]].
  by rewrite value_zeros; apply: in_span_zero.
cbn [reached foldr]; to_matrices; rewrite value_theta [column_of R 1 _]mx11_scalar mul_mx_scalar; apply: keeps_any_constant inside.
case: (move_path m) valid => [_ | last path [s0 [e [h [/steps_kept + is_e /(step_combined e)[]]]]]]; first by rewrite -is_C -is_b.
by rewrite /update_along is_e 2!big_ord1 mxE 2!scale1r => kept <- <-.
Qed.
End Soundness.

Theorem entered_unstable_checked (R : rcfType) p r C b (d : 'cV[R]_(state_count p)) S lyapunov shift falling routes
    count (U : 'M_(count, total_width p r)) :
  update_C (rule_update d r) = value R C -> update_b (rule_update d r) = value R b ->
  check_entered_unstable C b S lyapunov shift falling routes -> keeps_updates d U -> unstable U (value R C).
Proof.
move=> is_C is_b /and5P[/(invariant_checked R) basis + /(positive_checked (R := R)) + valid].
move=> + + /andP[/(columns_checked R) spanned /(all_positiveP R)/(_ 0 0)] + kept.
rewrite (number_le R) number0 value_decrease value_shifted value_negated mxE oppr_gt0 value_form => shift_ge0 falls negative.
apply: (witness_in_basis_restricts basis _ _ (And3 shift_ge0 falls negative)) => [y|].
  by rewrite -is_C; apply: keeps_invariant kept.1.
rewrite -[X in _ *m X]/(value R (pivot_block _ S *m summed (map (reached C b) routes))) value_product spanned value_summed big_map.
elim: routes valid {negative spanned} => [_ | moves others IH /andP[first /IH]]; first by rewrite big_nil; apply: in_span_zero.
by rewrite big_cons; apply/in_span_add/(reached_inside is_C is_b).
Qed.
