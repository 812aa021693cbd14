(* The tactics lra and nra, for any ordered field. MathComp 1.15 has none.

   Each proves an equation or inequality between polynomials from those among the hypotheses: lra by adding multiples
   of them, and nra by adding their products in pairs too. Any other term is an unknown. Coq's own solver finds the
   multiples, and Coq's own checker is shown here to be sound for the field, so nothing is trusted. *)

From Coq Require Import ZArith QArith Lia.
From Coq Require OrderedRing Env EnvRing RingMicromega micromega.Tauto QMicromega Refl.
From mathcomp Require Import all_ssreflect ssralg ssrnum ssrint ssrZ zify.
From TDVerify Require Import Compatibility.
Set Implicit Arguments.
Unset Strict Implicit.
Import Order.TTheory GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Or the solver would leave files in the folder. *)
Global Unset Lia Cache.
Global Unset Nia Cache.
Global Unset Nra Cache.

Module Solver.
Import OrderedRing EnvRing RingMicromega.

Section Soundness.
Variable R : realFieldType.

Definition whole (z : Z) : R := (int_of_Z z)%:~R.
Lemma whole_add a b : whole (Z.add a b) = whole a + whole b. Proof. by rewrite -intrD; congr (_%:~R); lia. Qed.
Lemma whole_mul a b : whole (Z.mul a b) = whole a * whole b. Proof. by rewrite -intrM; congr (_%:~R); lia. Qed.
Lemma whole_opp a : whole (Z.opp a) = - whole a. Proof. by rewrite -mulrNz; congr (_%:~R); lia. Qed.
Lemma whole_gt0 a : 0 < whole (Zpos a). Proof. by rewrite ltr0z; lia. Qed.
Hint Resolve whole_gt0 : core.

(* The first cases give numerals just as they are written. *)
Definition constant (x : Q) : R := match x with
  | Qmake a xH => whole a
  | Qmake (Zpos xH) b => (whole (Zpos b))^-1
  | Qmake a b => whole a / whole (Zpos b)
  end.

Lemma constantE x : constant x = whole (Qnum x) / whole (Zpos (Qden x)).
Proof. by case: x => [[|[a|a|]|a] [b|b|]] //=; rewrite ?[_ / whole (Zpos xH)]divr1 ?[whole (Zpos xH) / _]mul1r. Qed.

Lemma constant_add x y : constant (Qplus x y) = constant x + constant y.
Proof. by rewrite 3!constantE addf_div ?gt_eqF // -!whole_mul -whole_add. Qed.

Lemma constant_opp x : constant (Qopp x) = - constant x.
Proof. by rewrite 2!constantE whole_opp mulNr. Qed.

Lemma constant_le x y : (constant x <= constant y) = Qle_bool x y.
Proof. by rewrite 2!constantE ler_pdivrMr // mulrAC ler_pdivlMr // -!whole_mul ler_int /Qle_bool; lia. Qed.

Lemma constant_eq x y : (constant x == constant y) = Qeq_bool x y.
Proof. by rewrite eq_le 2!constant_le; apply/andP/idP; rewrite /is_true Qeq_bool_iff !Qle_bool_iff /Qeq /Qle; lia. Qed.

Local Notation minus := (fun x y : R => x - y).
Local Notation at_most := (fun x y : R => is_true (x <= y)).
Local Notation below := (fun x y : R => is_true (x < y)).
Local Notation power := (fun (x : R) n => x ^+ n).

(* The field is an ordered ring in the sense of Coq's checker. *)
Lemma ordered : SOR 0 1 +%R *%R minus -%R eq at_most below.
Proof.
split=> //; try by congruence.
- by split; congruence.
- by move=> ? ? -> ? ? ->.
- by move=> ? ? -> ? ? ->.
- split=> //; [exact: add0r | exact: addrC | exact: addrA | exact: mul1r | exact: mulrC | exact: mulrA | exact: mulrDl |].
  exact: subrr.
- by move=> x y xy yx; apply/eqP; rewrite eq_le xy.
- by move=> x y z; apply: le_trans.
- by move=> x y; rewrite lt_neqAle; split=> [/andP[/eqP] | [-> /eqP->]].
- by move=> x y; case: ltgtP; auto.
- by move=> x y z; rewrite lerD2l.
- exact: mulr_gt0.
- by apply/eqP; rewrite eq_sym oner_eq0.
Qed.

(* Fractions serve as its coefficients. *)
Lemma coefficients : SORaddon 0 1 +%R *%R minus -%R eq at_most
  (Qmake 0 1) (Qmake 1 1) Qplus Qmult Qminus Qopp Qeq_bool Qle_bool constant N.to_nat power.
Proof.
split=> [||x y|x y]; rewrite -?constant_le -?constant_eq //; last by move/eqP.
  split=> [||x y|x y|x y|x|x y]; rewrite ?constant_add ?constant_opp //; last by rewrite -constant_eq => /eqP.
  by rewrite 3!constantE mulf_div -!whole_mul.
split=> x [|n] //=; elim: n => [n IH | n IH |] //=; rewrite -IH -exprD -?exprS; congr (_ ^+ _); lia.
Qed.

Definition unknown (unknowns : seq R) : Env.Env R := fun i => nth 0 unknowns (Pos.to_nat i).-1.

Definition relation_holds env : Formula Q -> Prop :=
  eval_formula +%R *%R minus -%R eq at_most below constant N.to_nat power env.

Definition implication (premises : seq (Formula Q)) (conclusion : Formula Q) : Tauto.BFormula (Formula Q) Tauto.isProp :=
  foldr (fun premise => Tauto.IMPL (Tauto.A Tauto.isProp premise tt) None) (Tauto.A Tauto.isProp conclusion tt) premises.

(* If the checker accepts the witness, the premises imply the conclusion. *)
Theorem sound unknowns premises conclusion witness :
  QMicromega.QTautoChecker (implication premises conclusion) witness = true ->
  let holds := relation_holds (unknown unknowns) in
  foldr (fun premise rest => holds premise -> rest) (holds conclusion) premises.
Proof.
pose meaning env k : Formula Q -> Tauto.rtyp k := if k is Tauto.isProp then relation_holds env
  else fun f => let value := eval_pexpr +%R *%R minus -%R constant N.to_nat power env in
    let x := value (Flhs f) in let y := value (Frhs f) in
    match Fop f with OpEq => x == y | OpNEq => x != y | OpLe => x <= y | OpGe => y <= x | OpLt => x < y | OpGt => y < x end.
have meaningP env k f : Tauto.hold k (meaning env k f) <-> relation_holds env f.
  by case: k f => // -[x [] y] //=; split=> /eqP.
pose normal := eval_nformula 0 +%R *%R eq at_most below constant.
move=> checked; suff : Tauto.eval_bf (meaning (unknown unknowns)) (implication premises conclusion).
  by elim: premises {checked} => //= premise rest IH follows /follows.
move: checked (unknown _); apply: (@Tauto.tauto_checker_sound _ _ _ _ _ _ _ _ normal).
- exact: (eval_nformula_dec ordered).
- by move=> [f op] inconsistent env; apply: (check_inconsistent_sound ordered coefficients) inconsistent env.
- by move=> f g sum added env f_holds g_holds; apply: (nformula_plus_nformula_correct ordered coefficients) added.
- by move=> env k f tag normalised; apply/meaningP; move/(cnf_normalise_correct ordered coefficients): normalised.
- move=> env k f tag negated; apply/Tauto.hold_eNOT => /meaningP.
  by move/(cnf_negate_correct ordered coefficients): negated.
move=> clause proof refuted env; apply/(Refl.make_impl_map (normal env)) => //.
exact: (checker_nf_sound ordered coefficients) refuted env.
Qed.
End Soundness.

(** Reading the goal. Each step returns what it read, with the unknowns met so far. *)

Ltac head t := lazymatch t with ?f _ => head f | _ => t end.

(* Two terms may be one but for their hidden arguments. *)
Ltac same x y := first [constr_eq x y | let f := head x in let g := head y in constr_eq f g; unify x y].

Ltac look_up x unknowns := lazymatch unknowns with
  | [::] => constr:((xH, [:: x]))
  | ?y :: ?rest => match constr:(tt) with
    | _ => let _ := match goal with _ => same x y end in constr:((xH, unknowns))
    | _ => lazymatch look_up x rest with (?i, ?rest) => constr:((Pos.succ i, y :: rest)) end
    end
  end.

Ltac numeral n := lazymatch n with 1%N => constr:(xH) | ?m.+1 => let i := numeral m in constr:(Pos.succ i) end.

Ltac read_both join x y unknowns :=
  lazymatch read x unknowns with (?x, ?unknowns) =>
  lazymatch read y unknowns with (?y, ?unknowns) => constr:((join x y, unknowns)) end end
with read t unknowns := match t with
  | ?x + ?y => read_both (@PEadd Q) x y unknowns
  | ?x * ?y => read_both (@PEmul Q) x y unknowns
  | ?x ^+ 2 => read_both (@PEmul Q) x x unknowns
  | - ?x => lazymatch read x unknowns with (?x, ?unknowns) => constr:((PEopp x, unknowns)) end
  | 0 => constr:((PEc (Qmake Z0 xH), unknowns))
  | 1 => constr:((PEc (Qmake (Zpos xH) xH), unknowns))
  | ?n%:R => let i := numeral n in constr:((PEc (Qmake (Zpos i) xH), unknowns))
  | ?n%:R^-1 => let i := numeral n in constr:((PEc (Qmake (Zpos xH) i), unknowns))
  | _ => lazymatch look_up t unknowns with (?i, ?unknowns) => constr:((@PEX Q i, unknowns)) end
  end.

Ltac read_relation P unknowns := lazymatch P with
  | is_true (?x <= ?y) => read_both (fun a b : PExpr Q => Build_Formula a OpLe b) x y unknowns
  | is_true (?x < ?y) => read_both (fun a b : PExpr Q => Build_Formula a OpLt b) x y unknowns
  | ?x = ?y => read_both (fun a b : PExpr Q => Build_Formula a OpEq b) x y unknowns
  end.

Ltac read_goal P unknowns := lazymatch P with
  | ?A -> ?B => lazymatch read_relation A unknowns with (?premise, ?unknowns) =>
    lazymatch read_goal B unknowns with (?premises, ?conclusion, ?unknowns) =>
      constr:((premise :: premises, conclusion, unknowns)) end end
  | _ => lazymatch read_relation P unknowns with (?conclusion, ?unknowns) =>
      constr:((@nil (Formula Q), conclusion, unknowns)) end
  end.

Ltac left_side P := lazymatch P with is_true (?x <= _) => x | is_true (?x < _) => x | ?x = _ => x end.

Ltac solve_by search :=
  intros; cbv beta;
  let x := lazymatch goal with |- ?P => left_side P end in let T := type of x in
  let R := match goal with R : _ |- _ => let F := constr:(R : realFieldType) in
    let _ := match goal with _ => unify T (Num.RealField.sort F) end in F end in
  repeat match goal with fact : ?P |- _ =>
    let P := eval cbv beta in P in let y := left_side P in let U := type of y in unify U T;
    lazymatch goal with |- context [P -> _] => fail | _ => generalize (fact : P) end
  end;
  lazymatch goal with |- ?P => lazymatch read_goal P (@nil T) with (?premises, ?conclusion, ?unknowns) =>
    let premises := eval vm_compute in premises in let conclusion := eval vm_compute in conclusion in
    let formula := eval vm_compute in (implication premises conclusion) in
    let witness := fresh "witness" in search witness formula;
    refine (@sound R unknowns premises conclusion witness _); vm_compute; reflexivity
  end end.
End Solver.

Ltac lra := Solver.solve_by ltac:(fun witness formula => wlra_Q witness formula).
Ltac nra := Solver.solve_by ltac:(fun witness formula => wnra_Q witness formula).
