(* Any stable linear rule converges almost surely. In a basis of W, its distance from the fixed point is the iterate
   of another linear rule, which is stable on the whole space and has the fixed point 0. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix mxalgebra.
From TDVerify Require Import Compatibility Statements RunStatements Stability Series Norms Paths Processes Iterates.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Spans.
Variables (R : realFieldType) (w k : nat) (W : 'M[R]_(w, k)).

Lemma in_span_zero : in_span W 0.
Proof. by exists 0; rewrite mulmx0. Qed.

Lemma in_span_add x y : in_span W x -> in_span W y -> in_span W (x + y).
Proof. by case=> a -> [b ->]; exists (a + b); rewrite mulmxDr. Qed.

Lemma in_span_scale c x : in_span W x -> in_span W (c *: x).
Proof. by case=> a ->; exists (c *: a); rewrite scalemxAr. Qed.

Lemma in_span_row i : in_span W (row i W)^T.
Proof. by apply/in_spanP; rewrite trmxK row_sub. Qed.

Lemma in_span_full x : \rank W = k -> in_span W x.
Proof. by move/eqP => full; apply/in_spanP/submx_full. Qed.

(* A negative definite C has a Lyapunov matrix. *)
Lemma definite_is_stable C b : updates_stay_in W C b -> negative_definite C -> stable_on W C.
Proof.
case/basis_exists => M basis definite; do 4!eexists; split; first exact: basis.
by apply: (definite_witness basis) => y _ /definite.
Qed.

(* A stable C has a fixed point in start + W. *)
Lemma stable_fixed_point C b start :
  updates_stay_in W C b -> stable_on W C -> exists2 limit, C *m limit + b = 0 & in_span W (start - limit).
Proof.
move=> stays [r [B [M [P [basis [_ falls]]]]]]; have [limit [x [fixed ->]]] := fixed_point_exists basis start stays falls.
by exists limit; rewrite // addrC addKr; apply: coordinates_in_span basis x.
Qed.
End Spans.

Theorem stable_rule_converges (R : archimedean_field) n q (p : proper_run R n q) d (bounded_traces : bool) w k
    (W : 'M_(w, k)) H g C b a start limit :
  communicating p -> equilibrium p d ->
  linear_with_mean p d bounded_traces H C -> linear_with_mean p d bounded_traces g b ->
  (forall e past x, possible p (e :: past) -> in_span W (x - start) -> in_span W (H (e :: past) *m x + g (e :: past))) ->
  stable_on W C -> C *m limit + b = 0 -> in_span W (start - limit) ->
  diminishing a -> order_1_over_t a \/ bounded_traces ->
  vanishes_almost_surely p (fun h => l1 (iterates a H g start h - limit)).
Proof.
move=> connected balance H_linear g_linear stays [r [B [M [P [basis witness]]]]] fixed near ok fast.
have [/row_freeP[E inverse] _ represents] := basis.
have coordinates (y : 'cV_k) : in_span W y -> B^T *m (E^T *m y) = y.
  by case/(in_span_basis basis) => x ->; rewrite [E^T *m _]mulmxA -trmx_mul inverse trmx1 mul1mx.
pose H' h := E^T *m H h *m B^T; pose g' h := E^T *m (H h *m limit + g h); pose y :=
  iterates a H' g' (E^T *m (start - limit)).
have H'_linear : linear_with_mean p d bounded_traces H' M.
  apply: (with_mean_same (with_mean_right B^T (with_mean_left E^T H_linear))) => //.
  by rewrite -mulmxA represents mulmxA -trmx_mul inverse trmx1 mul1mx.
have g'_linear : linear_with_mean p d bounded_traces g' 0.
  by apply: (with_mean_same (with_mean_left E^T (with_mean_add (with_mean_right limit H_linear) g_linear)));
    rewrite // fixed mulmx0.
have in_basis h : possible p h -> iterates a H g start h - limit = B^T *m y h.
  elim: h => [_ | e h IH valid]; first by rewrite coordinates.
  have {}IH := IH (possible_before valid); rewrite /y /= -/y addrAC mulmxDr -scalemxAr; congr (_ + _ *: _) => //.
  rewrite -2!mulmxA -mulmxDr addrA -mulmxDr -IH subrK coordinates //; apply: stays valid _.
  rewrite -[start](subrK limit) opprD addrA addrAC subrK IH -scaleN1r.
  exact: in_span_add (coordinates_in_span basis _) (in_span_scale _ near).
have [short [norm [kappa [mu contracting]]]] := witness_contraction witness.
have [N [L [N_linear H_le]]] := l1_dominated H'_linear; have [N' [L' [N'_linear g_le]]] := l1_dominated g'_linear.
have y_vanishes : vanishes_almost_surely p (fun h => l1 (y h)).
  apply: (iterates_vanish (N := fun h => N h + N' h) (L := L + L') contracting ok).
  - exact: (linear_averages connected balance ok 0 H'_linear).2.
  - exact: (linear_averages connected balance ok 0 g'_linear).2.
  - exact: (linear_average connected balance ok 0 (averages_to_add N_linear N'_linear)).2.
  by move=> h valid; rewrite lerD ?H_le ?g_le.
move=> eps /(small_multiple (l1 B^T))[x [/y_vanishes small _ fits]]; apply: (finally_implies small) => h /in_basis->.
by move/(ler_wpM2l (l1_ge0 B^T))/le_trans/(_ fits); apply/le_trans/l1_mul.
Qed.
