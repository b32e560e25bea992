/** This constant has a file of its own, so that help text can name the variable without loading the client. */
export const TOKEN_VARIABLE = 'TRUNKLINE_INFERENCE_TOKEN';
