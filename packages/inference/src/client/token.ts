/** In a file of its own, so that help text can name it without loading the client. */
export const TOKEN_VARIABLE = 'TRUNKLINE_INFERENCE_TOKEN';
