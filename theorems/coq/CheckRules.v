(* The common formula of Rules.v, on blocks. A witness gives what each trace carries into each state.

   A mean has a row for each edge, but its long numbers belong to the states. So it is held as a sum of pieces, each the
   product of long numbers by state and short ones by edge, and the short ones are combined first. *)

From Coq Require Import NArith.
From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Statements Problems Rules Numbers Blocks Solutions RuleMeans CheckChains.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Weights that show the gains to shrink, and the carried mean. A scalar trace gives one column. *)
Record trace_solution := TraceSolution { gains_shrink : integers; carried_mean : integers }.

(* A mean update that has been computed, with whether its witnesses passed. *)
Record study := Study {
  study_passed : bool; study_dimension : nat; study_rows : nat;
  study_span : block study_rows study_dimension;
  study_C : block study_dimension study_dimension; study_b : block study_dimension 1 }.

Definition update_of R s := Update (value R (study_span s)) (value R (study_C s)) (value R (study_b s)).

Notation no_step := (Step BinNums.N0 BinNums.N0 0 0 0 0 0).

Definition increment_term i := match i with Add _ t | AddTerm _ t _ _ | AddVector _ _ t _ | AddWeight _ t _ => t end.
Definition increment_vector i := match i with AddTerm _ _ v _ | AddVector _ v _ _ => v | _ => Ones end.

(** * Where an increment goes in C and b, given the product t v^T of its term with each vector v *)

Section Placing.
Variables (p : problem) (r : rule).
Local Notation k := (feature_count p).
Local Notation total := (total_width p r).

Definition part_block start count length := indicator k length (fun i j => (i < count) && (start + i == j))%N.
Definition weight_block w := part_block (offset p r w) (width p r w) total.

Definition C_block (outer : vector -> block k k) i : block total total := match i with
  | Add _ _ => zeros _ _
  | AddTerm row _ v column => (weight_block row)^T *m outer v *m weight_block column
  | AddVector row v _ column => (weight_block row)^T *m (outer v)^T *m weight_block column
  | AddWeight row _ column => (weight_block row)^T *m pointwise (identity k) (outer Ones) *m weight_block column
  end%block.

Definition b_block (outer : vector -> block k k) i : block total 1 :=
  if i is Add row _ then ((weight_block row)^T *m outer Ones *m part_block 0 1 1)%block else zeros _ _.

Variable R : realFieldType.
Local Notation weight := (weight p R r).

Definition C_placed (outer : vector -> 'M[R]_k) i : 'M[R]_total := match i with
  | Add _ _ => 0
  | AddTerm row _ v column => (weight row)^T *m outer v *m weight column
  | AddVector row v _ column => (weight row)^T *m (outer v)^T *m weight column
  | AddWeight row _ column => (weight row)^T *m entrywise 1%:M (outer Ones) *m weight column
  end.

Definition b_placed (outer : vector -> 'M[R]_k) i : 'cV[R]_total :=
  if i is Add row _ then (weight row)^T *m outer Ones *m part p R 0 1 1 else 0.

Lemma value_part start count length : value R (part_block start count length) = part p R start count length.
Proof. exact: value_indicator. Qed.

Lemma value_placed blocks outer i : (forall v, value R (blocks v) = outer v) ->
  value R (C_block blocks i) = C_placed outer i /\ value R (b_block blocks i) = b_placed outer i.
Proof.
move=> same; case: i => [row t | row t v c | row v t c | row t c];
  cbv beta iota delta [C_block b_block C_placed b_placed]; to_matrices; split=> //;
  by rewrite same; congr (_^T *m _ *m _); rewrite value_part.
Qed.
End Placing.

(** * The means *)

(* Its row for the edge e is factor(e) times row e of by_edge times, entry by entry, the row of by_source that e leaves. *)
Record piece p := Piece {
  piece_factor : step -> bigQ;
  by_edge : block (size (steps p)) (feature_count p);
  by_source : block (state_count p) (feature_count p) }.

(* Row s marks the edges whose given end is s. States are compared in binary, which is far quicker. *)
Definition incidence p (end_of : step -> N) : block (state_count p) (size (steps p)) :=
  let ends := [seq N.of_nat (position p (end_of e)) | e <- steps p] in
  sparse _ _ (fun s => map (N.eqb (N.of_nat s)) ends).

Section Rules.
Variables (p : problem) (d : block (state_count p) 1) (r : rule).
Local Notation n := (state_count p).
Local Notation k := (feature_count p).
Local Notation edge_count := (size (steps p)).
Local Notation mean := (seq (piece p)).

Section Incidence.
(* These are passed in so that they are computed once. *)
Variables tails heads : block n edge_count.

Definition table_block v : block edge_count k := fractions edge_count k (map (vector_on p v) (steps p)).
Definition leaving_block (A : block n k) := rows_picked edge_count (fun e => position p (from (step_at p e))) A.

(* The short numbers of a piece, times the probability and a. *)
Definition flows a (x : piece p) := let weight e := BigQ.mul_norm (BigQ.mul_norm (step_probability e) (piece_factor x e)) (a e) in
  rows_weighted (column edge_count (map weight (steps p))) (by_edge x).

(* The sum of those flows over the edges that enter each state, and over those that leave it. *)
Definition into a x : block n k := (heads *m pointwise (leaving_block (by_source x)) (flows a x))%block.
Definition out_of a x : block n k := pointwise (by_source x) (tails *m flows a x).

Definition entering_block past (A : mean) := summed (map (into (evaluate p past)) A).
Definition of_states factor (A : block n k) : mean := [:: Piece factor (ones _ _) A].

Definition term_block (earlier : seq mean) t : mean :=
  let plain := of_states (fun=> 1%bigQ) in
  let remembered := match term_memory t with
    | Now => plain (d *m ones 1 k)%block
    | Previous past => plain (entering_block past (plain (d *m ones 1 k)%block))
    | Old past m => plain (entering_block past (nth [::] earlier m))
    | New m => nth [::] earlier m
    end in
  let vectors := table_block (term_vector t) in
  [seq Piece (fun e => BigQ.mul_norm (evaluate p (term_factor t) e) (piece_factor x e)) (pointwise (by_edge x) vectors) (by_source x)
  | x <- remembered].

(* Nothing is proved about how a witness is read. One with no rows says that the trace carries nothing of its own. *)
Definition read_carried (entered : block n k) (witness : integers) : block n k := match numerators witness with
  | [::] => entered
  | [:: _] :: _ => (Sized n 1 witness *m ones 1 k)%block
  | _ => Sized n k witness
  end.

Definition trace_block earlier m witness : bool * mean :=
  let fresh := flatten (map (term_block earlier) (inputs m)) in
  let entered := entering_block (trace_past m) fresh in
  let carried := read_carried entered (carried_mean witness) in
  (check_shrinks p (trace_gain p m) (gains_shrink witness) &&
     vanishes (plus_alike ((identity n - (chain_block p (trace_gain p m))^T) *m carried) (- entered)),
   fresh ++ of_states (evaluate p (trace_factor m)) carried).

Fixpoint trace_blocks earlier ms witnesses : option (seq mean) := match ms, witnesses with
  | [::], _ => Some earlier
  | m :: later, witness :: rest => let found := trace_block earlier m witness in
      if found.1 then trace_blocks (rcons earlier found.2) later rest else None
  | _, _ => None
  end.

(* Each vector is a row of a table by state, at one end of the edge. *)
Definition vector_at v s := match v with
  | Ones => nseq k 1%bigQ
  | Features | NextFeatures => state_features (state_at p s)
  | ExpectedNextFeatures => expected_features_at p s
  end.
Definition looks_ahead v := match v with Ones | Features => false | _ => true end.

Local Open Scope block_scope.

(* The short numbers go on the left, where a product makes use of equal ones. *)
Definition average_block means t v : block k k :=
  let sums := map ((if looks_ahead v then into else out_of) (fun=> 1%bigQ)) (term_block means t) in
  if v is Ones then (summed [seq ones 1 n *m X | X <- sums])^T *m ones 1 k else
  let vectors := (fractions n k (mkseq (vector_at v) n))^T in (summed [seq vectors *m X | X <- sums])^T.

Local Close Scope block_scope.

(* Several weights often take the same term, as the two of TDC do. So each average is kept, with its term and vector. *)
Definition same_vector u v := match u, v with
  | Ones, Ones | Features, Features | NextFeatures, NextFeatures | ExpectedNextFeatures, ExpectedNextFeatures => true
  | _, _ => false
  end.

Definition same_term t t' := match term_memory t, term_memory t' with
  | New m, New m' => [&& m == m', same_vector (term_vector t) (term_vector t') &
      all (fun e => BigQ.eq_bool (evaluate p (term_factor t) e) (evaluate p (term_factor t') e)) (steps p)]
  | _, _ => false
  end.

Fixpoint kept_average means (kept : seq (term * vector * block k k)) t v := if kept is (t', v', A) :: others then
  if same_vector v v' && same_term t t' then A else kept_average means others t v else average_block means t v.

Definition all_averages means := foldr (fun i kept =>
  let t := increment_term i in let v := increment_vector i in (t, v, kept_average means kept t v) :: kept) [::] (increments r).

Definition study_with witnesses :=
  let found := trace_blocks [::] (traces r) witnesses in let means := odflt [::] found in
  let rows := spanning_rows p r in let kept := all_averages means in
  let outer i := kept_average means kept (increment_term i) in
  Study (isSome found) (fractions (size rows) (total_width p r) rows)
    (summed [seq C_block r (outer i) i | i <- increments r]) (summed [seq b_block r (outer i) i | i <- increments r]).
End Incidence.

Definition rule_study := study_with (incidence p from) (incidence p to).

Variable R : realFieldType.
Local Notation value := (value R).
Local Notation tails := (incidence p from).
Local Notation heads := (incidence p to).

Definition piece_value (x : piece p) := on_edges p R (piece_factor x) *m entrywise (leaving (value (by_source x))) (value (by_edge x)).
Definition mean_value (A : mean) := \sum_(x <- A) piece_value x.

Definition at_end (end_of : step -> N) : 'M[R]_(n, edge_count) := \matrix_(s, e) (numbered p (end_of (step_at p e)) == s)%:R.
Definition weighted a (A : 'M[R]_(edge_count, k)) := on_edges p R step_probability *m (on_edges p R a *m A).

Lemma value_incidence end_of : value (incidence p end_of) = at_end end_of.
Proof.
rewrite value_sparse; apply/matrixP => s e; rewrite !mxE -map_comp (nth_map no_step) //.
by rewrite -val_eqE /= numbered_position same_key eq_sym.
Qed.

Lemma value_leaving A : value (leaving_block A) = leaving (value A).
Proof. by apply: value_rows_picked => e; rewrite numbered_position. Qed.

Lemma value_flows a x : entrywise (leaving (value (by_source x))) (value (flows a x)) = weighted a (piece_value x).
Proof.
rewrite value_rows_weighted value_column /weighted /piece_value.
move: (leaving (value (by_source x))) (value (by_edge x)) => long short.
apply/matrixP => e j; rewrite [LHS]mxE 4!on_edges_entry 2!number_mul mxE.
by rewrite mulrCA [_ * number R (a _)]mulrAC -!mulrA; do 3!congr (_ * _).
Qed.

Lemma value_into a x : value (into heads a x) = at_end to *m weighted a (piece_value x).
Proof. by rewrite value_product value_pointwise value_leaving value_flows value_incidence. Qed.

Lemma value_out_of a x : value (out_of tails a x) = at_end from *m weighted a (piece_value x).
Proof.
rewrite value_pointwise value_product value_incidence -value_flows; move: (value (by_source x)) (value (flows a x)) => long short.
apply/matrixP => s j; rewrite !mxE mulr_sumr; apply: eq_bigr => e _; rewrite !mxE.
by case: eqP => [-> | _]; rewrite ?mul1r ?mul0r ?mulr0.
Qed.

Lemma value_entering past A : value (entering_block heads past A) = entering past (mean_value A).
Proof. by rewrite value_summed big_map /entering 3!mulmx_sumr; apply: eq_bigr => x _; rewrite value_into. Qed.

Lemma value_of_states factor A : mean_value (of_states factor A) = on_edges p R factor *m leaving (value A).
Proof.
rewrite /mean_value big_seq1 /piece_value [value (by_edge _)]value_ones; congr (_ *m _).
by apply/matrixP => e j; rewrite [LHS]mxE [X in _ * X]mxE mulr1.
Qed.

Lemma on_edges_one (A : 'M_(edge_count, k)) : on_edges p R (fun=> 1%bigQ) *m A = A.
Proof. by apply/matrixP => e j; rewrite on_edges_entry number1 mul1r. Qed.

Lemma value_term earlier t : mean_value (term_block heads earlier t) = term_mean (value d) (map mean_value earlier) t.
Proof.
rewrite /term_block /term_mean; set A := match term_memory t with Now => of_states _ _ | _ => _ end.
set B := match term_memory t with Now => _ | _ => _ end; have <- : mean_value A = B.
  have earlier_value m : mean_value (nth [::] earlier m) = nth 0 (map mean_value earlier) m.
    by rewrite -(nth_map_default mean_value) [mean_value [::]]big_nil.
  have plain X : mean_value (of_states (fun=> 1%bigQ) X) = leaving (value X) by rewrite value_of_states on_edges_one.
  rewrite /A /B; case: (term_memory t) => [|past|past m|m]; last exact: earlier_value.
  - by rewrite plain; to_matrices.
  - by rewrite plain value_entering plain; to_matrices.
  by rewrite plain value_entering earlier_value.
apply/matrixP => e j; rewrite on_edges_entry [X in _ * X]mxE 2!summxE big_map mulr_suml mulr_sumr; apply: eq_bigr => x _.
rewrite 2!on_edges_entry; cbn [piece_factor by_edge by_source].
rewrite number_mul value_pointwise [value (table_block _)]value_fractions -/(table p R _).
by move: (leaving (value (by_source x))) (value (by_edge x)) (table p R _) => long short vectors; rewrite !mxE !mulrA.
Qed.

Lemma table_by_state v :
  table p R v = (at_end (if looks_ahead v then to else from))^T *m matrix_of R n k (mkseq (vector_at v) n).
Proof.
apply/matrixP => e j; rewrite !mxE (nth_map no_step) //.
rewrite (bigD1 (numbered p ((if looks_ahead v then to else from) (step_at p e)))) // big1 => [|s other].
  by rewrite !mxE eqxx mul1r nth_mkseq // numbered_position /= addr0; case: v.
by rewrite !mxE eq_sym (negbTE other) mul0r.
Qed.

Lemma value_average means t v : value (average_block tails heads means t v) =
  (on_edges p R step_probability *m term_mean (value d) (map mean_value means) t)^T *m table p R v.
Proof.
rewrite /average_block table_by_state mulmxA -trmx_mul; set sums := map _ (term_block _ _ _).
have <- : \sum_(X <- sums) value X = at_end (if looks_ahead v then to else from) *m
    (on_edges p R step_probability *m term_mean (value d) (map mean_value means) t).
  rewrite big_map -value_term 2!mulmx_sumr; apply: eq_bigr => x _.
  by case: (looks_ahead v); [rewrite value_into | rewrite value_out_of]; rewrite /weighted on_edges_one.
have totals a (V : block a n) : value (summed [seq (V *m X)%block | X <- sums]) = value V *m \sum_(X <- sums) value X.
  by rewrite value_summed big_map mulmx_sumr; apply: eq_bigr => X _; rewrite value_product.
move: sums totals => sums totals; case: v; to_matrices; rewrite totals; to_matrices; rewrite trmx_mul ?trmxK //.
rewrite -mulmxA; congr (_ *m _); apply/matrixP => s j.
by rewrite !mxE big_ord1 !mxE mulr1 nth_mkseq // nth_nseq ltn_ord number1.
Qed.

Lemma same_term_means earlier t t' : same_term t t' -> term_mean (value d) earlier t = term_mean (value d) earlier t'.
Proof.
rewrite /same_term /term_mean; case: (term_memory t) (term_memory t') => // m [] // m' /and3P[/eqP-> vectors /(all_nthP no_step) factors].
have -> : term_vector t = term_vector t' by case: (term_vector t) (term_vector t') vectors => -[].
by apply/matrixP => e j; rewrite 2!on_edges_entry; congr (_ * _); apply/eqP; rewrite -number_eq factors.
Qed.

Lemma value_kept means t v :
  value (kept_average tails heads means (all_averages tails heads means) t v) = value (average_block tails heads means t v).
Proof.
rewrite /all_averages; elim: (increments r) t v => // i others IH t v; cbn [foldr kept_average].
case: ifP => [/andP[vectors /same_term_means same] | _]; last exact: IH.
by rewrite IH 2!value_average same; congr (_ *m table p R _); case: v (increment_vector i) vectors => -[].
Qed.

Hypothesis shaped : well_shaped p.

Lemma trace_checked earlier m witness : (trace_block heads earlier m witness).1 -> shrinks R p (trace_gain p m) /\
  mean_value (trace_block heads earlier m witness).2 = trace_mean (value d) (map mean_value earlier) m.
Proof.
rewrite /trace_block /trace_mean; cbv beta iota zeta delta [fst snd]; move: (read_carried _ _) => carried.
case/andP => /(shrinks_checked R) shrinking /(vanishesP R); to_matrices.
rewrite value_entering value_chain [mean_value (_ ++ _)]big_cat -!/(mean_value _) value_of_states.
rewrite [mean_value _]big_flatten big_map (eq_bigr _ (fun t _ => value_term earlier t)) => /subr0_eq <-.
by rewrite mulKmx // -unitmx_tr linearB /= trmx1 trmxK shrinks_invertible.
Qed.

Lemma traces_checked ms : forall earlier witnesses means, trace_blocks heads earlier ms witnesses = Some means ->
  foldr (fun m rest => shrinks R p (trace_gain p m) /\ rest) True ms /\
  map mean_value means = foldl (fun earlier m => rcons earlier (trace_mean (value d) earlier m)) (map mean_value earlier) ms.
Proof.
elim: ms => [earlier ? means [->] // | m later IH earlier [// | witness rest] means].
cbn [trace_blocks foldr foldl]; case: ifP => // /trace_checked[shrinking <-] /IH[].
by rewrite map_rcons.
Qed.

Theorem rule_checked witnesses : study_passed (rule_study witnesses) ->
  rule_has_a_mean p R r /\ rule_update (value d) r = update_of R (rule_study witnesses).
Proof.
rewrite /rule_study /study_with /update_of; cbn [study_passed study_span study_C study_b study_rows study_dimension].
case found: (trace_blocks _ _ _ _) => [means|] // _; have [shrinking solved] := traces_checked found; split=> //.
have averaged t v : value (kept_average tails heads means (all_averages tails heads means) t v) = average (value d) r t v.
  by rewrite value_kept value_average solved.
rewrite value_fractions 2!value_summed 2!big_map.
congr Update; apply: eq_bigr => i _; have [in_C in_b] := value_placed r i (averaged (increment_term i)).
  by rewrite in_C; case: i {in_C in_b}.
by rewrite in_b; case: i {in_C in_b}.
Qed.
End Rules.
