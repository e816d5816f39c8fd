#include "alloc/branch.h"

#ifdef __x86_64__

#define CALL 0xe8
#define JUMP 0xe9

bool branch_decode(const unsigned char *code, struct branch *out)
{
	int32_t operand = 0;

	if (code[0] != CALL && code[0] != JUMP)
		return false;
	memcpy(&operand, code + 1, sizeof(operand));
	*out = (struct branch){ code[0] == CALL, (int64_t)operand + BRANCH_SIZE };
	return true;
}

bool branch_encode(struct branch branch, unsigned char *code)
{
	int32_t operand = (int32_t)(branch.distance - BRANCH_SIZE);

	code[0] = branch.is_call ? CALL : JUMP;
	memcpy(code + 1, &operand, sizeof(operand));
	return operand == branch.distance - BRANCH_SIZE;
}

#else

#define CALL 0x94000000U
#define JUMP 0x14000000U
#define OPERAND 0x03ffffffU
#define REACH (INT64_C(1) << 27)

bool branch_decode(const unsigned char *code, struct branch *out)
{
	uint32_t word = 0;

	memcpy(&word, code, sizeof(word));
	int64_t distance = (int64_t)(word & OPERAND) * BRANCH_SIZE;

	*out = (struct branch){ (word & ~OPERAND) == CALL,
				distance < REACH ? distance : distance - 2 * REACH };
	return out->is_call || (word & ~OPERAND) == JUMP;
}

bool branch_encode(struct branch branch, unsigned char *code)
{
	uint32_t word = (branch.is_call ? CALL : JUMP) |
			((uint32_t)(branch.distance / BRANCH_SIZE) & OPERAND);

	memcpy(code, &word, sizeof(word));
	return branch.distance >= -REACH && branch.distance < REACH;
}

#endif
