(* One sampled step of a rule, on blocks.

   All that a step takes from the past is its memories: 1, and each old trace or 1 times a coefficient of the previous
   edge. The step is linear in them. So a block holds several values of the memories, one to a row, and a step on those
   rows gives the step on every combination of them. *)

From Bignums Require Import BigZ BigQ.
From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Statements RunStatements Problems Rules RuleRuns RuleMeans Numbers Blocks CheckRules.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Fixpoint trace_memories (number : nat) ms := if ms is m :: later then
  Old (trace_past m) number :: map term_memory (inputs m) ++ trace_memories number.+1 later else [::].

Definition memories r := Now :: trace_memories 0 (traces r) ++ map (term_memory \o increment_term) (increments r).

Section Step.
Variables (p : problem) (r : rule) (count : nat).
Local Notation k := (feature_count p).
Local Notation q := (size (steps p)).
Local Notation total := (total_width p r).
Local Notation rows := (block count k).

Definition scaled (x : bigQ) (A : rows) : rows := rows_weighted (column count (nseq count x)) A.

Section OnAnEdge.
Variables (held : memory -> rows) (e : step).

Definition vector_row v : block 1 k := fractions 1 k [:: vector_on p v e].

Definition term_rows (earlier : seq rows) t : rows :=
  let remembered := match term_memory t with
    | New m => nth (zeros _ _) earlier m
    | Old _ m => if (m < size earlier)%N then held (term_memory t) else zeros _ _
    | _ => held (term_memory t)
    end in
  scaled (evaluate p (term_factor t) e) (pointwise remembered (ones count 1 *m vector_row (term_vector t))).

Definition trace_rows earlier m : rows := plus_alike (summed (map (term_rows earlier) (inputs m)))
  (scaled (evaluate p (trace_factor m) e) (held (Old (trace_past m) (size earlier)))).

Definition stepped_traces := foldl (fun earlier m => rcons earlier (trace_rows earlier m)) [::] (traces r).

(* The memories after the step. *)
Definition held_next : memory -> rows := let stepped := stepped_traces in let one := held Now in fun x => match x with
  | Now => one
  | Previous past => scaled (evaluate p past e) one
  | Old past m => scaled (evaluate p past e) (nth (zeros _ _) stepped m)
  | New _ => zeros _ _
  end.

(* H and g, for the memories in one row. Partial application is deliberate: the terms are found once for all rows. *)
Definition step_blocks : nat -> block total total * block total 1 :=
  let stepped := stepped_traces in let terms := [seq (i, term_rows stepped (increment_term i)) | i <- increments r] in
  fun row => let outer (t : rows) v := ((rows_picked 1 (fun=> row) t)^T *m vector_row v)%block in
  (summed [seq C_block r (outer x.2) x.1 | x <- terms], summed [seq b_block r (outer x.2) x.1 | x <- terms]).
End OnAnEdge.

Definition no_past (x : memory) : rows := if x is Now then ones _ _ else zeros _ _.

Variable R : realFieldType.
Local Notation value := (value R).
Local Notation process := (history q -> 'rV[R]_k).

(* A memory, as the step after the history h finds it. *)
Definition memory_after (h : history q) x : 'rV[R]_k := match x with
  | Now => const_mx 1
  | Previous past => coefficient_now R past h *: const_mx 1
  | Old past m => coefficient_now R past h *: nth (fun=> 0) (trace_values R p r) m h
  | New _ => 0
  end.

(* After h the memories are the combination c of the rows. *)
Definition combines (c : 'rV[R]_count) (held : memory -> rows) h :=
  all (fun x => memory_after h x == c *m value (held x)) (memories r).

Lemma value_scaled x A : value (scaled x A) = number R x *: value A.
Proof.
rewrite value_rows_weighted value_column; move: (value A) => X; apply/matrixP => i j.
by rewrite mul_diag_mx /entries !mxE nth_nseq ltn_ord.
Qed.

Lemma value_vector_row v (e : 'I_q) h : value (vector_row (step_at p e) v) = vector_now R v (e :: h).
Proof. by rewrite value_fractions; apply/rowP => j; rewrite !mxE (nth_map no_step). Qed.

Section Combination.
Variables (c : 'rV[R]_count) (held : memory -> rows) (e : 'I_q) (h : history q).
Local Notation known := (fun x => memory_after h x == c *m value (held x)).
Local Notation final := (trace_values R p r).

Definition agree (values : seq process) (blocks : seq rows) := size values = size blocks /\
  forall m, nth (fun=> 0) values m (e :: h) = c *m value (nth (zeros _ _) blocks m).

Lemma term_combined values blocks t : agree values blocks ->
  (forall m, (m < size values)%N -> nth (fun=> 0) final m = nth (fun=> 0) values m) -> known (term_memory t) ->
  term_value values t (e :: h) = c *m value (term_rows held (step_at p e) blocks t).
Proof.
case=> same_size earlier kept /eqP remembered; rewrite /term_rows /term_value value_scaled -scalemxAr; congr (_ *: _).
set X := match term_memory t with New _ => _ | _ => _ end.
have -> : remembered_value values (term_memory t) (e :: h) = c *m value X.
  rewrite /X; case: (term_memory t) remembered => [|past|past m|m _] //; last exact: earlier.
  rewrite -same_size; case: ltnP => [/kept listed <- | beyond _] /=; first by rewrite listed.
  by rewrite nth_default // value_zeros mulmx0 scaler0.
to_matrices; rewrite (value_vector_row _ _ h); move: (value X) (vector_now _ _ _) => A v; apply/rowP => j.
by rewrite !mxE mulr_suml; apply: eq_bigr => i _; rewrite !mxE big_ord1 mxE mul1r mulrA.
Qed.

Hypothesis combined : combines c held h.

Lemma each_known : [&& known Now, all known (trace_memories 0 (traces r)) & all known (map (term_memory \o increment_term) (increments r))].
Proof. by rewrite -all_cat. Qed.

Lemma traces_combined : agree final (stepped_traces held (step_at p e)).
Proof.
have : agree [::] [::] by split=> // m; rewrite 2!nth_nil value_zeros mulmx0.
have : all known (trace_memories (size (Nil process)) (traces r)) by case/and3P: each_known.
have := erefl final; rewrite {2 3}/trace_values /stepped_traces.
elim: (traces r) (Nil process) (Nil rows) => // m later IH values blocks; cbn [foldl trace_memories all].
rewrite all_cat all_map => is_final /and3P[/eqP own inputs_known rest] earlier; have [same_size each] := earlier.
have kept i : (i <= size values)%N -> nth (fun=> 0) final i = nth (fun=> 0) (rcons values (trace_value values m)) i.
  by move=> inside; rewrite is_final nth_appended // size_rcons.
apply: IH; rewrite ?size_rcons //; split=> [|i]; first by rewrite 2!size_rcons same_size.
rewrite 2!nth_rcons -same_size; case: ltngtP => _; [exact: each | by rewrite value_zeros mulmx0 |].
rewrite value_plus_alike value_scaled value_summed big_map mulmxDr -scalemxAr -same_size -own mulmx_sumr.
cbn [trace_value memory_after]; rewrite kept // nth_rcons ltnn eqxx; congr (_ + _).
elim: (inputs m) inputs_known => [_ | t others IH /andP[first /IH]]; rewrite ?big_nil // 2!big_cons => ->.
by rewrite (term_combined earlier) // => j inside; rewrite kept ?nth_rcons ?inside // ltnW.
Qed.

Theorem next_combined : combines c (held_next held (step_at p e)) (e :: h).
Proof.
have /andP[/eqP one _] := combined; apply: sub_all (all_predT _) => -[|past|past m|m] _; apply/eqP; cbn [held_next memory_after].
- exact: one.
- by rewrite value_scaled -scalemxAr -one.
- by rewrite value_scaled -scalemxAr -traces_combined.2.
by rewrite value_zeros mulmx0.
Qed.

Lemma placed_linear (parts : 'I_count -> vector -> 'M[R]_k) whole i : (forall v, whole v = \sum_j c 0 j *: parts j v) ->
  C_placed r whole i = \sum_j c 0 j *: C_placed r (parts j) i /\ b_placed r whole i = \sum_j c 0 j *: b_placed r (parts j) i.
Proof.
have nothing a b : 0 = \sum_j c 0 j *: (0 : 'M[R]_(a, b)) by rewrite big1 // => j _; rewrite scaler0.
have between a b (A : 'M[R]_(a, k)) (B : 'M_(k, b)) X (Y : 'I_count -> 'M_k) :
    X = \sum_j c 0 j *: Y j -> A *m X *m B = \sum_j c 0 j *: (A *m Y j *m B).
  by move->; rewrite mulmx_sumr mulmx_suml; apply: eq_bigr => j _; rewrite -scalemxAr -scalemxAl.
move=> sum; case: i => [row t | row t v column | row v t column | row t column]; split; try exact: nothing;
  apply: between; rewrite sum //; first by rewrite linear_sum; apply: eq_bigr => j _; rewrite linearZ.
by apply/matrixP => a b; rewrite mxE 2!summxE mulr_sumr; apply: eq_bigr => j _; rewrite !mxE mulrCA.
Qed.

Theorem step_combined : let blocks := step_blocks held (step_at p e) in
  rule_H R r (e :: h) = \sum_j c 0 j *: value (blocks j).1 /\ rule_g R r (e :: h) = \sum_j c 0 j *: value (blocks j).2.
Proof.
have : all (known \o term_memory \o increment_term) (increments r).
  by case/and3P: each_known => _ _; rewrite all_map.
rewrite /rule_H /rule_g /step_blocks; cbv beta iota zeta delta [fst snd].
elim: (increments r) => [_ | i others IH /andP[remembered /IH[other_H other_g]]].
  by split; rewrite big_nil big1 // => j _; rewrite value_summed big_nil scaler0.
pose t := term_rows held (step_at p e) (stepped_traces held (step_at p e)) (increment_term i).
pose block j v := ((rows_picked 1 (fun=> j) t)^T *m vector_row (step_at p e) v)%block.
have [|sum_H sum_g] := @placed_linear (fun j v => value (block j v)) (outer R r (increment_term i) ^~ (e :: h)) i.
  move=> v; rewrite /outer (term_combined traces_combined) // -/t [c *m _]mulmx_sum_row linear_sum mulmx_suml.
  apply: eq_bigr => j _; rewrite /block; to_matrices.
  by rewrite (value_vector_row _ _ h) (@value_rows_picked _ _ _ _ _ (fun=> j)) // linearZ -scalemxAl.
have -> : \sum_(x <- i :: others) H_part R r x (e :: h) = C_placed r (outer R r (increment_term i) ^~ (e :: h)) i +
  \sum_(x <- others) H_part R r x (e :: h) by rewrite big_cons; case: (i).
have -> : \sum_(x <- i :: others) g_part R r x (e :: h) = b_placed r (outer R r (increment_term i) ^~ (e :: h)) i +
  \sum_(x <- others) g_part R r x (e :: h) by rewrite big_cons; case: (i).
rewrite other_H other_g sum_H sum_g -2!big_split; split; apply: eq_bigr => j _; rewrite 2!value_summed big_cons scalerDr.
  by rewrite (value_placed r i (frefl (fun v => value (block j v)))).1.
by rewrite (value_placed r i (frefl (fun v => value (block j v)))).2.
Qed.
End Combination.

Lemma start_combined c : c *m const_mx 1 = const_mx 1 :> 'rV[R]_k -> combines c no_past [::].
Proof.
move=> one; apply: sub_all (all_predT _) => -[|past|past m|m] _; rewrite /no_past; to_matrices;
  by rewrite ?one ?mulmx0 /= ?scale0r.
Qed.
End Step.
