/* Included by QEMU's x86 translator, whose types are private to it: makes the translated code
 * count its own work. */

static TCGOp* vpmu_block_additions[VPMU_TALLIES_PER_BLOCK];
static int vpmu_block_tallies[VPMU_TALLIES_PER_BLOCK];

static bool vpmu_in_user_mode(DisasContext* context) {
    return CPL(context) == 3;
}

/* Emits a load, an addition and a store, and returns the addition. */
static TCGOp* vpmu_emit_addition(DisasContext* context, enum VpmuTally tally, TCGv_i64 amount) {
    const int offset = offsetof(CPUX86State, vpmu.tallies) +
                       sizeof(uint64_t) * (vpmu_in_user_mode(context) * VPMU_TALLIES + tally);
    TCGv_i64 sum = tcg_temp_new_i64();
    tcg_gen_ld_i64(sum, cpu_env, offset);
    tcg_gen_add_i64(sum, sum, amount);
    TCGOp* addition = tcg_last_op();
    tcg_gen_st_i64(sum, cpu_env, offset);
    tcg_temp_free_i64(sum);
    return addition;
}

/* The amounts are filled in when the block ends. */
static void vpmu_begin_block(DisasContext* context) {
    for (int tally = 0; tally < VPMU_TALLIES_PER_BLOCK; tally++) {
        vpmu_block_additions[tally] = vpmu_emit_addition(context, tally, tcg_constant_i64(0));
        vpmu_block_tallies[tally] = 0;
    }
}

static void vpmu_end_block(void) {
    for (int tally = 0; tally < VPMU_TALLIES_PER_BLOCK; tally++) {
        TCGOp* addition = vpmu_block_additions[tally];
        if (vpmu_block_tallies[tally] != 0) {
            tcg_set_insn_param(addition, 2,
                               tcgv_i64_arg(tcg_constant_i64(vpmu_block_tallies[tally])));
        } else {
            tcg_op_remove(tcg_ctx, QTAILQ_PREV(addition, link));
            tcg_op_remove(tcg_ctx, QTAILQ_NEXT(addition, link));
            tcg_op_remove(tcg_ctx, addition);
        }
    }
}

static bool vpmu_is_prefix(DisasContext* context, int byte) {
    return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e || byte == 0x3e ||
           (CODE64(context) && (byte & 0xf0) == 0x40);
}

/* For the instruction just translated, whose operations follow `before`. The opcodes are those of
 * Intel's manual, volume 2, appendix A. */
static void vpmu_tally_instruction(DisasContext* context, CPUX86State* env, TCGOp* before) {
    bool loads = false;
    bool stores = false;
    for (TCGOp* op = QTAILQ_NEXT(before, link); op; op = QTAILQ_NEXT(op, link)) {
        loads |= op->opc == INDEX_op_qemu_ld_i32 || op->opc == INDEX_op_qemu_ld_i64;
        stores |= op->opc == INDEX_op_qemu_st_i32 || op->opc == INDEX_op_qemu_st_i64 ||
                  op->opc == INDEX_op_qemu_st8_i32;
    }

    target_ulong at = context->base.pc_next;
    bool scalar_double = false;
    bool packed_double = false;
    int first;
    do {
        first = cpu_ldub_code(env, at++);
        scalar_double |= first == 0xf2;
        packed_double |= first == 0x66;
    } while (at < context->pc && vpmu_is_prefix(context, first));
    const int second = at < context->pc ? cpu_ldub_code(env, at) : 0;
    const int extension = second >> 3 & 7;

    const bool conditional = (first & 0xf0) == 0x70 || (first == 0x0f && (second & 0xf0) == 0x80);
    const bool jumps = first == 0xe8 || first == 0xe9 || first == 0xeb || first == 0xc3 ||
                       (first == 0xff && extension >= 2 && extension <= 5);
    const bool arithmetic =
        first == 0x0f && (second == 0x58 || second == 0x59 || second == 0x5c || second == 0x5e);

    vpmu_block_tallies[VPMU_INSTRUCTIONS]++;
    vpmu_block_tallies[VPMU_LOADS] += loads;
    vpmu_block_tallies[VPMU_STORES] += stores;
    vpmu_block_tallies[VPMU_BRANCHES] += conditional || jumps;
    vpmu_block_tallies[VPMU_CONDITIONAL_BRANCHES] += conditional;
    vpmu_block_tallies[VPMU_SCALAR_DOUBLES] += arithmetic && scalar_double;
    vpmu_block_tallies[VPMU_PACKED_DOUBLES] += arithmetic && packed_double;
}

/* On each way out of a conditional branch. It is predicted to go as it went the last time. */
static void vpmu_emit_branch_outcome(DisasContext* context, bool taken) {
    if (!vpmu_in_user_mode(context)) {
        return;
    }
    const int entry = offsetof(CPUX86State, vpmu.was_taken) + context->pc % VPMU_PREDICTOR_ENTRIES;
    TCGv_i64 missed = tcg_temp_new_i64();
    tcg_gen_ld8u_i64(missed, cpu_env, entry);
    tcg_gen_xori_i64(missed, missed, taken);
    vpmu_emit_addition(context, VPMU_MISPREDICTIONS, missed);
    tcg_temp_free_i64(missed);
    tcg_gen_st8_i64(tcg_constant_i64(taken), cpu_env, entry);
    if (taken) {
        vpmu_emit_addition(context, VPMU_CONDITIONALS_TAKEN, tcg_constant_i64(1));
    }
}

static void vpmu_emit_load(DisasContext* context, TCGv address) {
    if (vpmu_in_user_mode(context)) {
        gen_helper_vpmu_user_load(cpu_env, address);
    }
}
