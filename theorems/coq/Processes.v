(* Every linear process has light tails, solves Poisson's equation, and is dominated by another linear process.
   So its running average tends to its mean. Each proof is an induction on how the process is built. *)

From mathcomp Require Import all_ssreflect ssralg ssrnum zmodp matrix.
From TDVerify Require Import Compatibility Arithmetic Statements RunStatements Series Norms Paths Tails Averages Poisson.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Processes.
Variables (R : archimedean_field) (n q : nat) (p : proper_run R n q) (d : 'I_n -> R) (bounded_traces : bool).
Local Notation linear := (linear_process p d bounded_traces).
Local Notation with_mean := (linear_with_mean p d bounded_traces).
Local Notation tame := (tame p bounded_traces).
Implicit Types (h : history q) (f g : history q -> R) (mean : 'I_q -> R).

(** * More ways to build a linear process *)

(* A linear process times a function of the newest edge is one. *)
Lemma linear_scaled (factor : 'I_q -> R) f g mean mean' : linear f mean ->
  (forall e h, g (e :: h) = factor e * f (e :: h)) -> (forall e, mean' e = factor e * mean e) -> linear g mean'.
Proof. by move=> /(Scaled factor)/Equivalent + process means; apply=> [e h | e]; rewrite ?process ?means. Qed.

(* So is a function of the newest edge alone. *)
Lemma linear_on_edge (x : 'I_q -> R) f mean :
  (forall e h, f (e :: h) = x e) -> (forall e, mean e = x e * d (leaves p e)) -> linear f mean.
Proof. by move=> process; apply: (linear_scaled (Constant _ _ _)) => e h; rewrite process mulr1. Qed.

Lemma linear_zero : linear (fun=> 0) (fun=> 0).
Proof. by apply: (@linear_on_edge (fun=> 0)) => // e; rewrite mul0r. Qed.

(* So is a finite sum of linear processes. *)
Lemma sum_is_linear (I : Type) (l : seq I) (f : I -> history q -> R) (mean : I -> 'I_q -> R) :
  (forall i, linear (f i) (mean i)) -> linear (fun h => \sum_(i <- l) f i h) (fun e => \sum_(i <- l) mean i e).
Proof.
move=> each; elim: l => [|i l IH]; first by apply: (Equivalent linear_zero) => [e h | e]; rewrite big_nil.
by apply: (Equivalent (Added (each i) IH)) => [e h | e]; rewrite big_cons.
Qed.

(** * Processes with a given long-run mean, and matrices of them *)

Definition averages_to f x := exists2 mean, linear f mean & x = \sum_e chance p e * mean e.

Lemma averages_to_same f g x y : averages_to f x -> (forall e h, f (e :: h) = g (e :: h)) -> x = y -> averages_to g y.
Proof. by case=> mean process is_x same <-; exists mean => //; apply: Equivalent process same _. Qed.

Lemma averages_to_add f g x y : averages_to f x -> averages_to g y -> averages_to (fun h => f h + g h) (x + y).
Proof.
case=> mean first -> [mean' second ->]; eexists; first exact: Added first second.
by rewrite -big_split; apply: eq_bigr => e _; rewrite mulrDr.
Qed.

Lemma averages_to_scale c f x : averages_to f x -> averages_to (fun h => c * f h) (c * x).
Proof.
case=> mean process ->; exists (fun e => c * mean e); first exact: (@linear_scaled (fun=> c) _ _ _ _ process).
by rewrite mulr_sumr; apply: eq_bigr => e _; rewrite mulrCA.
Qed.

Lemma averages_to_sum (I : Type) (l : seq I) (f : I -> history q -> R) x :
  (forall i, averages_to (f i) (x i)) -> averages_to (fun h => \sum_(i <- l) f i h) (\sum_(i <- l) x i).
Proof.
move=> each; elim: l => [|i l IH]; last by apply: (averages_to_same (averages_to_add (each i) IH)) => [e h|];
  rewrite big_cons.
exists (fun=> 0); first by apply: (Equivalent linear_zero) => // e h; rewrite big_nil.
by rewrite big_nil big1 // => e _; rewrite mulr0.
Qed.

Lemma with_mean_same k l (F G : history q -> 'M[R]_(k, l)) X Y :
  with_mean F X -> (forall e h, F (e :: h) = G (e :: h)) -> X = Y -> with_mean G Y.
Proof. by move=> process same <- i j; apply: (averages_to_same (process i j)) => // e h; rewrite same. Qed.

Lemma with_mean_zero k l : with_mean (fun=> 0 : 'M_(k, l)) 0.
Proof.
move=> i j; exists (fun=> 0); rewrite mxE; first exact: linear_zero.
by rewrite big1 // => e _; rewrite mulr0.
Qed.

Lemma with_mean_add k l (F G : history q -> 'M[R]_(k, l)) X Y :
  with_mean F X -> with_mean G Y -> with_mean (fun h => F h + G h) (X + Y).
Proof.
by move=> first second i j; apply: (averages_to_same (averages_to_add (first i j) (second i j))) => [e h|]; rewrite mxE.
Qed.

Lemma with_mean_sum k l (I : Type) (items : seq I) (F : I -> history q -> 'M[R]_(k, l)) X :
  (forall i, with_mean (F i) (X i)) -> with_mean (fun h => \sum_(i <- items) F i h) (\sum_(i <- items) X i).
Proof.
by move=> each i j; apply: (averages_to_same (averages_to_sum items (fun item => each item i j))) => [e h|]; rewrite summxE.
Qed.

Lemma with_mean_transposed k l (F : history q -> 'M[R]_(k, l)) X : with_mean F X -> with_mean (fun h => (F h)^T) X^T.
Proof. by move=> process i j; apply: (averages_to_same (process j i)) => [e h|]; rewrite mxE. Qed.

Lemma with_mean_entrywise k l (A : 'M[R]_(k, l)) F X : with_mean F X ->
  with_mean (fun h => \matrix_(i, j) (A i j * F h i j)) (\matrix_(i, j) (A i j * X i j)).
Proof.
by move=> process i j; apply: (averages_to_same (averages_to_scale (A i j) (process i j))) => [e h|]; rewrite mxE.
Qed.

Lemma with_mean_left r k l (A : 'M_(r, k)) (F : history q -> 'M[R]_(k, l)) X :
  with_mean F X -> with_mean (fun h => A *m F h) (A *m X).
Proof.
move=> process i j; have := averages_to_sum (index_enum _) (fun c => averages_to_scale (A i c) (process c j)).
by move/averages_to_same; apply=> [e h|]; rewrite mxE.
Qed.

Lemma with_mean_right r k l (A : 'M_(l, r)) (F : history q -> 'M[R]_(k, l)) X :
  with_mean F X -> with_mean (fun h => F h *m A) (X *m A).
Proof.
move/with_mean_transposed/(with_mean_left A^T)/with_mean_transposed/with_mean_same.
by apply=> [e h|]; rewrite trmx_mul !trmxK.
Qed.

(** * Processes with a given mean in each state: y s is d s times the long-run mean on entering s *)

Definition by_states f (y : 'I_n -> R) := exists2 mean, linear f mean & arriving p mean =1 y.

(* Read one step late, it has the mean of the state that the edge leaves. *)
Lemma by_states_delayed f y : by_states f y -> linear (fun h => f (behead h)) (fun e => y (leaves p e)).
Proof. by case=> mean /Delayed process means; apply: (Equivalent process) => // e; apply: means. Qed.

(* If the input has the means X, the trace has the means X (I - T)^-1, where T is the matrix of its gain. *)
Lemma by_states_traced k gain input z (X : 'M_(k, n)) j : by_states input (X j) -> fades p gain ->
  (forall e h, z (e :: h) = gain e * z h + input (e :: h)) -> (bounded_traces -> always_bounded p z) ->
  by_states z ((X *m invmx (1%:M - transition p gain)) j).
Proof.
case=> mean process means fading follows bounded; have := mulmxKV (fading_invertible fading) X.
move: (X *m invmx _) => Y; rewrite mulmxBr mulmx1 => /(canRL (subrK _))/(congr1 (row j));
  rewrite linearD /= row_mul => solves.
have arrives : arriving p (fun e => gain e * Y j (leaves p e) + mean e) =1 Y j.
  move=> s; have /rowP/(_ s) := solves; rewrite [LHS]mxE [RHS]mxE row_transition mxE -means => ->.
  by rewrite -big_split; apply: eq_bigr => e _ /=; rewrite mxE; lra.
by eexists; last exact: arrives; apply: (Traced process fading follows) => // e; rewrite arrives.
Qed.

(** * Tails, Poisson's equation and the law of large numbers *)

(* A linear process has light tails, and is bounded if its traces are. *)
Lemma linear_tame f mean : linear f mean -> tame f.
Proof.
elim=> {f mean} [| factor f _ _ IH | f g _ _ _ IH _ IH' | f _ _ IH | gain input ? z ? _ IH fading follows _ bounded
  | f g ? ? _ IH same _].
- exact: tame_const.
- exact: (tame_scaled (x := factor) IH).
- exact: tame_add.
- exact: tame_delayed.
- by split=> //; apply: light_trace fading IH.1 follows.
by apply: (tame_le ler01 IH) => e h _; rewrite same mul1r.
Qed.

Hypotheses (connected : communicating p) (balance : equilibrium p d).

(* The induction needs the equation for f times any weight w on the edges. *)
Theorem linear_poisson f mean : linear f mean -> forall w : 'I_q -> R, exists2 U, tame U & forall h,
  departing p (fun e => w e * f (e :: h) + U (e :: h)) (current p h) = \sum_e chance p e * (w e * mean e) + U h.
Proof.
have by_state (v : 'I_n -> R) g mean' : linear g mean' -> tame (fun h => v (current p h) * g h).
  by move/linear_tame/(tame_scaled (x := fun e => v (enters p e))); apply.
elim=> {f mean} [| factor f mean _ IH | f g mean mean' _ IH _ IH' | f mean process IH
  | gain input input_mean z mean process IH fading follows means bounded | f g mean mean' _ IH same same_mean] w.
- have [v solves] := poisson_on_states connected balance (departing p w).
  exists (fun h => v (current p h)) => [|h]; first exact: tame_finite.
  by rewrite -stationary_mean -solves -departing_add; apply: departing_eq => e _; rewrite mulr1.
- have [U U_tame solves] := IH (fun e => w e * factor e); exists U => // h.
  by under [in RHS]eq_bigr do rewrite [w _ * _]mulrA; rewrite -solves; apply: departing_eq => e _; rewrite mulrA.
- have [U U_tame solves] := IH w; have [U' U'_tame solves'] := IH' w.
  exists (fun h => U h + U' h) => [|h]; first exact: tame_add.
  under [in RHS]eq_bigr do rewrite 2!mulrDr; rewrite big_split addrACA /= -solves -solves' -departing_add.
  by apply: departing_eq => e _; lra.
- have [U U_tame solves] := IH (fun e => departing p w (enters p e)).
  exists (fun h => departing p w (current p h) * f h + U h) => [|h]; first exact: tame_add (by_state _ _ _ process) U_tame.
  rewrite -departing_arriving addrCA -solves mulrC -departing_scale -departing_add.
  by apply: departing_eq => e _ /=; lra.
- have [v earns] := future_earnings w fading; have [U U_tame solves] := IH (fun e => w e + v (enters p e)).
  exists (fun h => v (current p h) * z h + U h) => [|h].
    exact: tame_add (by_state _ _ _ (Traced process fading follows means bounded)) U_tame.
  have -> : \sum_e chance p e * (w e * mean e) = \sum_e chance p e * ((w e + v (enters p e)) * input_mean e).
    have := departing_arriving p (fun e => (w e + v (enters p e)) * gain e) mean; under eq_bigr do rewrite -earns.
    move=> exchange; apply: (addIr (\sum_e chance p e * (v (enters p e) * mean e))); rewrite [in RHS]exchange -2!big_split.
    by apply: eq_bigr => e _ /=; rewrite [mean e]means; lra.
  rewrite addrCA -solves mulrC [v (current p h)]earns -departing_scale -departing_add.
  by apply: departing_eq => e _ /=; rewrite follows; lra.
have [U U_tame solves] := IH w; exists U => // h; under [in RHS]eq_bigr do rewrite -same_mean.
by rewrite -solves; apply: departing_eq => e _; rewrite same.
Qed.

Variable a : nat -> R.
Hypothesis ok : diminishing a.
Local Notation vanishes := (vanishes_given p (order_1_over_t a \/ bounded_traces)).

(* The law of large numbers: the running average of a linear process tends to its mean. *)
Theorem linear_average f x start : averages_to f x -> vanishes (fun h => `|running_average a f start h - x|).
Proof.
case=> mean process ->; have [U U_tame solves] := linear_poisson process (fun=> 1).
apply: (average_converges start ok (linear_tame process) U_tame) => h _.
under [in RHS]eq_bigr do rewrite -[mean _]mul1r.
by rewrite -solves; apply: departing_eq => e _; rewrite mul1r.
Qed.

(* The same for a matrix of them. *)
Theorem linear_averages k l (F : history q -> 'M[R]_(k, l)) X start :
  with_mean F X -> vanishes (fun h => l1 (running_averages a F start h - X)).
Proof.
move=> process; apply: vanishes_sum => i; apply: vanishes_sum => j.
by apply: (vanishes_le (linear_average (start i j) (process i j))) => h _; rewrite !mxE.
Qed.

(** * Domination *)

(* On possible histories, the size of f is at most some linear process. *)
Definition dominated f := exists g mean, linear g mean /\ forall h, possible p h -> `|f h| <= g h.

Lemma dominated_after_start f g mean :
  linear g mean -> (forall e h, possible p (e :: h) -> `|f (e :: h)| <= g (e :: h)) -> dominated f.
Proof.
move=> process below; exists (fun h => if h is [::] then `|f h| else g h), mean.
by split=> [|[|e h /below]] //; apply: Equivalent process _ _.
Qed.

Lemma bounded_dominated f : always_bounded p f -> dominated f.
Proof. by case=> bound below; do 2!eexists; split; [apply: (@linear_on_edge (fun=> bound) (fun=> bound)) |]. Qed.

Lemma dominated_add f g z : dominated f -> dominated g -> (forall h, `|z h| <= `|f h| + `|g h|) -> dominated z.
Proof.
case=> F [? [first f_le]] [G [? [second g_le]]] below; do 2!eexists; split=> [|h valid]; first exact: Added first second.
by apply: le_trans (below h) _; rewrite lerD ?f_le ?g_le.
Qed.

(* A trace is dominated by the trace of the sizes of its gain and input. *)
Theorem linear_dominated f mean : linear f mean -> dominated f.
Proof.
elim=> {f mean} [| factor f _ _ [G [mean [process below]]] | f g _ _ _ IH _ IH' | f _ _ [G [mean [process below]]]
  | gain input ? z ? _ [G [mean [process below]]] fading follows _ bounded | f g ? ? _ [G [mean [process below]]] same _].
- by apply: bounded_dominated; exists `|1|.
- apply: (dominated_after_start (Scaled (fun e => `|factor e|) process)) => e h /below smaller.
  by rewrite normrM ler_wpM2l.
- by apply: (dominated_add IH IH') => h; apply: ler_normD.
- by apply: (dominated_after_start (Delayed process)) => e h /possible_before/below.
- have [/bounded/bounded_dominated // | unbounded] := boolP bounded_traces.
  have fading' : fades p (fun e => `|gain e|).
    by have [u falls] := fading; exists u => s; under eq_bigr do rewrite normr_id.
  have [mean' means] := traced_mean_exists mean fading'.
  exists (fix Z h := if h is e :: past then `|gain e| * Z past + G h else `|z [::]|), mean'; split.
    by apply: (Traced process fading') => // /(negP unbounded).
  elim=> // e h IH valid; rewrite follows; apply: le_trans (ler_normD _ _) (lerD _ (below _ valid)).
  by rewrite normrM ler_wpM2l // IH ?(possible_before valid).
by apply: (dominated_after_start process) => e h /below; rewrite same.
Qed.

Lemma dominated_sum (I : Type) (l : seq I) (f : I -> history q -> R) :
  (forall i, dominated (f i)) -> dominated (fun h => \sum_(i <- l) f i h).
Proof.
move=> each; elim: l => [|i l IH]; first by apply: bounded_dominated; exists 0 => h _; rewrite big_nil normr0.
by apply: (dominated_add (each i) IH) => h; rewrite big_cons ler_normD.
Qed.

(* The norm of a matrix of linear processes is at most a linear process. *)
Lemma l1_dominated k l (F : history q -> 'M[R]_(k, l)) X :
  with_mean F X -> exists N L, averages_to N L /\ forall h, possible p h -> l1 (F h) <= N h.
Proof.
move=> process; suff [N [mean [majorant below]]] : dominated (fun h => l1 (F h)).
  by exists N; eexists; split=> [|h /below]; [exists mean | apply/le_trans/ler_norm].
apply: dominated_sum => i; apply: dominated_sum => j; have [mean /linear_dominated entry _] := process i j.
by apply: (dominated_add entry entry) => h; rewrite normr_id lerDl.
Qed.
End Processes.
